name: Minimal
description: One shell that lasts from call to call, an editor, and a one-line prompt.
order: 1
