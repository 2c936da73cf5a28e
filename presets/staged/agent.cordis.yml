# The standard agent, with its tools unlocked in four stages. To move a tool or change what ends a stage, edit stages.mjs.

- id: standard
  name: cordis:include
  config:
    preset: standard

- id: router
  name: ./router.mjs
