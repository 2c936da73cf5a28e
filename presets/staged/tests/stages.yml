- name: each signal unlocks the next stage, and no more
  workspace: { a.txt: old }
  steps:
    - call: read
      with: { file_path: a.txt }
      prompt: stage 1 of 4
      offered: [read, tools_catalog, tools_help]
      hidden: [todo_write, edit, $shell]
    - call: todo_write
      with: { todos: [{ content: Change it, status: in_progress }] }
      prompt: stage 2 of 4
      hidden: [edit, $shell]
    - call: edit
      with: { file_path: a.txt, old_string: old, new_string: new }
      prompt: stage 3 of 4
      hidden: [$shell, workflow]
    - call: $shell
      with: { command: cat a.txt }
      prompt: stage 4 of 4
      offered: [read, edit, workflow]
      result: new

- name: a locked tool can be looked up, but not called
  steps:
    - call: write
      with: { file_path: a.txt, content: x }
      denied: locked until stage 3
      files: { a.txt: false }
    - { call: tools_catalog, result: ['read: available', 'workflow: locked until stage 4'] }
    - { call: tools_help, with: { name: write }, result: [locked until stage 3, file_path] }
    - { call: tools_help, with: { name: teleport }, denied: tools_catalog }

- name: a call that fails is no signal
  steps:
    - { call: read, with: { file_path: missing.txt }, fails: true }
    - { say: It is not there., prompt: stage 1 of 4 }

- name: the stage outlasts the turn, and work that needs no edit still gets to run commands
  steps:
    - { call: glob, with: { pattern: '*' } }
    - { call: todo_write, with: { todos: [{ content: Look around, status: pending }] } }
    - say: That is my plan.
    - user: Go on.
    - call: todo_write
      with: { todos: [{ content: Look around, status: completed }] }
      prompt: stage 3 of 4
    - { call: $shell, with: { command: echo ran }, result: ran }
