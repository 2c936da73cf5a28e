# Two tools and a one-line prompt, under the same sandbox as any other preset.

- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    prefix: You help with software engineering.
    complete: true
    includeRuntimeContext: false

- id: terminal-bash
  name: '@deepseek-ai/dsh-terminal-bash'
  disabled: !!js process.platform === 'win32'
- id: persistent-bash
  name: '@deepseek-ai/dsh-tool-bash-persistent'
  disabled: !!js process.platform === 'win32'
- id: terminal-pwsh
  name: '@deepseek-ai/dsh-terminal-bash'
  disabled: !!js process.platform !== 'win32'
  config:
    shellDialect: pwsh
- id: persistent-pwsh
  name: '@deepseek-ai/dsh-tool-pwsh-persistent'
  disabled: !!js process.platform !== 'win32'
- id: str-replace-editor
  name: '@deepseek-ai/dsh-tool-str-replace-editor'
