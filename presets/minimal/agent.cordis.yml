# Two tools and a one-line prompt, under the same sandbox as any other preset.

- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    prefix: You help with software engineering.
    complete: true
    includeRuntimeContext: false

- id: terminal-bash
  name: '@deepseek-ai/dsh-terminal-bash'
- id: persistent-bash
  name: '@deepseek-ai/dsh-tool-bash-persistent'
- id: str-replace-editor
  name: '@deepseek-ai/dsh-tool-str-replace-editor'
