- name: it reads, searches and runs commands
  workspace: { a.txt: hello }
  steps:
    - call: read
      with: { file_path: a.txt }
      offered: [read, glob, grep, $shell]
      hidden: [write, edit]
      result: hello
    - call: $shell
      with: { command: cat a.txt }
      result: hello

- name: the hidden tools cannot be called
  steps:
    - call: write
      with: { file_path: a.txt, content: new }
      denied: not available
      files: { a.txt: false }

- name: a command cannot write, whatever the user allows
  permission: danger-full-access
  steps:
    - call: $shell
      with: { command: echo new > a.txt }
      denied: true
      files: { a.txt: false }
