name: Read-only
description: A reviewer that reads, searches and runs commands, and can change nothing.
order: 1
