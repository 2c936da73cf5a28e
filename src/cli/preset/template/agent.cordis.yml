# Each row gives this preset's agents something: tools, a part of the prompt, or a plugin.

- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    prefix: You work on the project in {{cwd}}. Change its lock files only through the package manager.

- id: agent-instructions
  name: '@deepseek-ai/dsh-agent-instructions'
  config:
    maxBytes: 65536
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

- id: guard
  name: ./guard.mjs
  config:
    files: [Cargo.lock, package-lock.json]
