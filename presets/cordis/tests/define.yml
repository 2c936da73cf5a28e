- name: a plugin is checked and stored, and nothing runs yet
  workspace: { a.txt: hello }
  steps:
    - call: cordis_define
      with:
        plugin: { kind: new, idPrefix: guard }
        name: No reads
        purpose: Deny every call.
        code: { host: "return { apply(ctx) { ctx.tools.guard(() => 'no') } }" }
      offered: [cordis_define, cordis_run, cordis_stop, cordis_undefine, read]
      result: guard-1
    - call: read
      with: { file_path: a.txt }
      result: hello
    - call: cordis_undefine
      with: { pluginId: guard-1 }
      result: removed
