# Copy this file to $DSH_HOME (by default ~/.dsh). API keys do not belong here: see docs/settings.md.

agent-default-model:
  provider: deepseek-official
  model: deepseek-v4-pro
  reasoningEffort: max

permission:
  # Agents only read, unless a run says otherwise: qdsh headless --permission unattended '...'
  defaultPreset: read-only
  presets:
    unattended:
      sandbox: workspace-write
      approval: never
      description: Writes in the workspace and never asks for more.

agent-loop:
  maxParallelToolCalls: 8

shell:
  timeoutMs: 300000
