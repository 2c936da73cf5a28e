name: Plugin author
description: The standard tools, and tools to write a plugin and try it in the session.
order: 5
