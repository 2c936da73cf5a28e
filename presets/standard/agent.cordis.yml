# The default preset. Its rows are part of every profile, so a patch can change them by id.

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
- id: tool-web
  name: '@deepseek-ai/dsh-tool-web'
- id: tool-bash
  name: '@deepseek-ai/dsh-tool-bash'
  disabled: !!js process.platform === 'win32'
- id: tool-pwsh
  name: '@deepseek-ai/dsh-tool-pwsh'
  disabled: !!js process.platform !== 'win32'
- id: tool-jobs
  name: '@deepseek-ai/dsh-tool-jobs'
- id: tool-todo
  name: '@deepseek-ai/dsh-tool-todo'
  config:
    allowParallelInProgress: true
- id: tool-goal
  name: '@deepseek-ai/dsh-tool-goal'
- id: command-goal
  name: '@deepseek-ai/dsh-command-goal'
- id: plan-mode
  name: '@deepseek-ai/dsh-plan-mode'
- id: tool-ask-user
  name: '@deepseek-ai/dsh-tool-ask-user'
- id: present
  name: '@deepseek-ai/dsh-tool-present'
- id: tool-subagent
  name: '@deepseek-ai/dsh-tool-subagent'
  config:
    provider: spawn
    toolName: subagent
    modelSelection: true
- id: tool-subagent-fork
  name: '@deepseek-ai/dsh-tool-subagent'
  config:
    provider: fork
    toolName: subagent_fork
- id: tool-subagent-control
  name: '@deepseek-ai/dsh-tool-subagent-control'
- id: tool-ralph
  name: '@deepseek-ai/dsh-tool-ralph'
  disabled: true
- id: tool-workflow
  name: '@deepseek-ai/dsh-tool-workflow'
