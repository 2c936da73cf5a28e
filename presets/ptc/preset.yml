name: Code mode
description: The standard tools, called from a TypeScript program, so that one step can do the work of many.
order: 4
