# A reviewer. It does not include `standard`, so a tool added there is not silently added here.

- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    prefix: >-
      You review code and change nothing. Read before you judge. Report the most serious findings first, each with
      its file and line, what goes wrong, and the fix you suggest. Say what you could not check.

# This is what protects the files: no flag, approval or child agent can widen a preset's mode.
- id: sandbox-policy
  name: '@deepseek-ai/dsh-sandbox-policy'
  config:
    mode: read-only

- id: agent-instructions
  name: '@deepseek-ai/dsh-agent-instructions'
  config:
    maxBytes: 65536
- id: skill-filesystem
  name: '@deepseek-ai/dsh-skill-filesystem'
- id: tool-skill
  name: '@deepseek-ai/dsh-tool-skill'
- id: compaction-basic
  name: '@deepseek-ai/dsh-compaction-basic'
- id: command-compact
  name: '@deepseek-ai/dsh-command-compact'
- id: tool-result-pruner
  name: '@deepseek-ai/dsh-compaction-tool-result-pruner'
- id: tool-fs
  name: '@deepseek-ai/dsh-tool-fs'
- id: tool-fs-search
  name: '@deepseek-ai/dsh-tool-fs-search'
- id: tool-bash
  name: '@deepseek-ai/dsh-tool-bash'
  disabled: !!js process.platform === 'win32'
- id: tool-pwsh
  name: '@deepseek-ai/dsh-tool-pwsh'
  disabled: !!js process.platform !== 'win32'
- id: tool-ask-user
  name: '@deepseek-ai/dsh-tool-ask-user'
- id: tool-workflow
  name: '@deepseek-ai/dsh-tool-workflow'

- id: without-writing
  name: ./without.mjs
  config:
    tools: [write, edit]
