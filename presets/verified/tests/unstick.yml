- name: two failures in a row send the agent back to its premise
  steps:
    - { call: read, with: { file_path: missing.txt }, fails: true }
    - { call: $shell, with: { command: exit 1 } }
    - { say: I give up., steered: last 2 tool calls failed }
    - { call: glob, with: { pattern: '*' } }
    - { say: The workspace is empty., steered: false }

- name: one failure does not
  steps:
    - { call: read, with: { file_path: missing.txt }, fails: true }
    - { say: There is no such file., steered: false }
