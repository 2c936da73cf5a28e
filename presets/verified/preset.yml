name: Verified
description: The standard agent, sent back to work when it stops on an unchecked edit or on repeated failures.
order: 2
