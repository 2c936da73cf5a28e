name: Staged
description: The standard agent, whose tools unlock as it goes through understanding, planning, building and verifying.
order: 3
