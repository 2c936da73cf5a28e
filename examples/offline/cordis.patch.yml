# Puts a few text-matching rules in the place of the model, so that the built-in workflows run with no key and no
# network:
#
#   qdsh workflow run audit --files 'src/**/*.rs' --patch examples/offline/cordis.patch.yml --model offline/rules
#
# `--model` matters only if your settings choose a model, since settings come before a patch.

- insert:
    - id: offline
      name: ./adapter.mjs

- id: agent-default-model
  config:
    provider: offline
    model: rules
