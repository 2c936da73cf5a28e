# Try it:  qdsh --patch examples/config/cordis.patch.yml headless 'Explain this repository'
# Keep it: copy the entries into ~/.dsh/cordis.patch.yml

# `config` replaces the row's whole config, so `provider` is given again.
- id: agent-default-model
  config:
    provider: deepseek-official
    model: !!js process.env.MY_MODEL ?? 'deepseek-flash'

- id: system-prompt
  config:
    personaSuffix: |
      Keep answers short.
      Name the file and line for every claim about the code.

# No shell on a CI machine. Windows has `pwsh` where other systems have `bash`.
- id: tool-bash
  disabled: !!js Boolean(process.env.CI) || process.platform === 'win32'
- id: tool-pwsh
  disabled: !!js Boolean(process.env.CI) || process.platform !== 'win32'
