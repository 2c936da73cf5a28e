# The standard agent behind four gates. To move a tool or change a signal, edit stages.mjs.

- id: standard
  name: cordis:include
  config:
    preset: standard

- id: router
  name: ./router.mjs
