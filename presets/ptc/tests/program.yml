- name: tools are reached through a program
  workspace: { a.txt: hello }
  steps:
    - call: run_code
      with: { code: "return (await tools.read({ file_path: 'a.txt' })).lines[0].text.toUpperCase()" }
      offered: [run_code]
      hidden: [read, write, $shell]
      result: HELLO
    - call: write
      with: { file_path: b.txt, content: new }
      denied: from a program
      files: { b.txt: false }
