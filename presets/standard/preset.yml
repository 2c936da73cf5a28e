name: Standard
description: A coding agent with files, search, a shell, skills and workflows.
order: 0
