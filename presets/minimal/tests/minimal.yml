- name: the shell keeps its directory
  steps:
    - call: $shell
      with: { command: mkdir moved-here; cd moved-here }
      offered: [$shell, str_replace_editor]
      hidden: [read, write, edit, workflow]
    - call: $shell
      with: { command: echo "$PWD" }
      result: moved-here

- name: the editor creates and changes a file
  steps:
    - call: str_replace_editor
      with: { command: create, path: a.txt, file_text: one two }
    - call: str_replace_editor
      with: { command: str_replace, path: a.txt, old_str: two, new_str: three }
    - call: $shell
      with: { command: cat a.txt }
      result: one three

- name: both tools obey the sandbox
  permission: read-only
  steps:
    - call: $shell
      with: { command: echo new > a.txt }
      denied: true
    - call: str_replace_editor
      with: { command: create, path: a.txt, file_text: new }
      denied: true
      files: { a.txt: false }
