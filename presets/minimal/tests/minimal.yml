- name: the shell keeps its directory and variables
  steps:
    - call: bash
      with: { command: mkdir sub; cd sub; N=6 }
      offered: [bash, str_replace_editor]
      hidden: [read, write, edit, workflow]
    - call: bash
      with: { command: 'echo $((N * 7)) ${PWD##*/}' }
      result: 42 sub

- name: the editor creates and changes a file
  steps:
    - call: str_replace_editor
      with: { command: create, path: a.txt, file_text: one two }
    - call: str_replace_editor
      with: { command: str_replace, path: a.txt, old_str: two, new_str: three }
    - call: bash
      with: { command: cat a.txt }
      result: one three

- name: both tools obey the sandbox
  permission: read-only
  steps:
    - call: bash
      with: { command: touch a.txt }
      denied: true
    - call: str_replace_editor
      with: { command: create, path: a.txt, file_text: new }
      denied: true
      files: { a.txt: false }
