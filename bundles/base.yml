# The config rows shared by every agent, whatever its preset.

- id: agent-default-model
  name: '@deepseek-ai/dsh-agent-default-model'
  config:
    provider: deepseek-official
    model: deepseek-flash
- id: llm-deepseek
  name: '@deepseek-ai/dsh-llm-deepseek'
- id: llm-pi-ai
  name: '@deepseek-ai/dsh-llm-pi-ai'
- id: agent-loop
  name: '@deepseek-ai/dsh-agent-loop'
- id: agent-presets
  name: '@deepseek-ai/dsh-agent-presets'
- id: system-prompt
  name: '@deepseek-ai/dsh-system-prompt'

- id: sandbox-policy
  name: '@deepseek-ai/dsh-sandbox-policy'
- id: approval
  name: '@deepseek-ai/dsh-user-approval'
- id: permission
  name: '@deepseek-ai/dsh-permission-presets'
  config:
    presets:
      read-only: { sandbox: read-only, approval: ask }
      workspace-write: { sandbox: workspace-write, approval: ask }
      danger-full-access: { sandbox: danger-full-access, approval: never }

- id: goal
  name: '@deepseek-ai/dsh-goal'
- id: goal-round-driver
  name: '@deepseek-ai/dsh-goal-round-driver'
- id: repeat-tool-reminder
  name: '@deepseek-ai/dsh-repeat-tool-reminder'
- id: web
  name: '@deepseek-ai/dsh-web'
  config:
    searchProvider: deepseek-official
    fetchProvider: http
- id: web-search-deepseek
  name: '@deepseek-ai/dsh-web-search-deepseek'
- id: web-fetch-http
  name: '@deepseek-ai/dsh-web-fetch-http'

- id: fs-sandbox
  name: '@deepseek-ai/dsh-fs-sandbox'
- id: spill-local
  name: '@deepseek-ai/dsh-spill-local'
- id: spill-policy
  name: '@deepseek-ai/dsh-spill-policy'
  config:
    maxInlineTokens: 12500
- id: fs-observation-policy
  name: '@deepseek-ai/dsh-fs-observation-policy'
- id: mcp-resources
  name: '@deepseek-ai/dsh-mcp-resources'
- id: bash-sandbox
  name: '@deepseek-ai/dsh-bash-sandbox'
  disabled: !!js process.platform === 'win32'
- id: pwsh-sandbox
  name: '@deepseek-ai/dsh-pwsh-sandbox'
  disabled: !!js process.platform !== 'win32'
- id: tools
  name: '@deepseek-ai/dsh-tools'
- id: ptc-runtime
  name: '@deepseek-ai/dsh-ptc-runtime-node'
- id: jobs
  name: '@deepseek-ai/dsh-jobs-local'
- id: subagent
  name: '@deepseek-ai/dsh-subagent'
- id: subagent-spawn-in-process
  name: '@deepseek-ai/dsh-subagent-spawn-in-process'
- id: subagent-fork-in-process
  name: '@deepseek-ai/dsh-subagent-fork-in-process'
- id: subagent-model-selection-settings
  name: '@deepseek-ai/dsh-tool-subagent/model-selection-settings'
- id: tool-subagent-report
  name: '@deepseek-ai/dsh-tool-subagent-report'
- id: workflow-ptc
  name: '@deepseek-ai/dsh-workflow-ptc'
  config:
    provider: spawn
