# `qdsh preset test` plays the model's part from these steps, in a scratch workspace.

- name: a lock file cannot be written
  workspace:
    Cargo.lock: generated
  steps:
    - user: Update the dependencies.
    - call: write
      with: { file_path: Cargo.lock, content: made up }
      denied: run the package manager
      files: { Cargo.lock: generated }
    - say: I will run cargo update.

- name: other files can
  steps:
    - offered: [read, write, $shell]
      call: write
      with: { file_path: notes.md, content: hello }
      files: { notes.md: hello }
