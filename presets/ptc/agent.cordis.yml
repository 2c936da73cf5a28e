# Code mode: the standard tools, called from a TypeScript program.

- id: standard
  name: cordis:include
  config:
    preset: standard

- id: tool-presentation
  name: '@deepseek-ai/dsh-agent-tool-presentation'
  config:
    mode: ptc
