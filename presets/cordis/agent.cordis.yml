# The standard tools, and those with which the model writes a plugin and tries it in its own session.

- id: standard
  name: cordis:include
  config:
    preset: standard

- id: tool-cordis
  name: '@deepseek-ai/dsh-tool-cordis'
