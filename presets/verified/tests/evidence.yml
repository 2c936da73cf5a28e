- name: an unchecked edit is sent back twice, and then let go
  steps:
    - { call: write, with: { file_path: a.js, content: x } }
    - { say: Done., steered: You changed a.js }
    - { say: Really done., steered: stopping again }
    - { say: I could not check it., steered: false }

- name: a check that passes proves the edit
  steps:
    - { call: write, with: { file_path: a.js, content: x } }
    - { call: $shell, with: { command: cat a.js } }
    - { say: Done., steered: false }

- name: a command that exits non-zero proves nothing
  steps:
    - { call: write, with: { file_path: a.js, content: x } }
    - { call: $shell, with: { command: exit 1 } }
    - { say: Done., steered: You changed a.js }

- name: nor does one that times out
  steps:
    - { call: write, with: { file_path: a.js, content: x } }
    - { call: $shell, with: { command: sleep 30, timeoutMs: 50 } }
    - { say: Done., steered: You changed a.js }

- name: only the files changed since the last check are named
  steps:
    - { call: write, with: { file_path: a.js, content: x } }
    - { call: $shell, with: { command: cat a.js } }
    - { call: write, with: { file_path: b.js, content: x } }
    - { say: Done., steered: [b.js, { not: a.js }] }

- name: documentation needs no check, unless code changed with it
  steps:
    - { call: write, with: { file_path: README.MD, content: x } }
    - { say: Done., steered: false }
    - user: Now the code.
    - { call: write, with: { file_path: notes.md, content: x } }
    - { call: write, with: { file_path: a.js, content: x } }
    - { say: Done., steered: [a.js, { not: README }] }
