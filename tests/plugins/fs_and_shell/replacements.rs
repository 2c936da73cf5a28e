//! Plugins that replace or wrap the `fs` or `shell` service within a group.

use super::*;

fn read_only() -> World {
    World::new().env("DSH_PERMISSION_MODE", "read-only")
}

/// Runs `steps` under a preset with a group that isolates `service` around `rows`, and then `outside`.
fn in_group<const N: usize>(
    world: &World,
    service: &str,
    rows: &str,
    outside: &str,
    steps: [Reply; N],
) -> [String; N] {
    let group = format!(
        "- {{ name: 'cordis:group', group: true, isolate: {{ {service}: true }}, config: [{rows}] }}\n{outside}"
    );
    world.file("../dsh/.agent-presets/own/agent.cordis.yml", group.replace("FIXTURES", FIXTURES));
    world.model.steps(steps.into_iter().chain([done()]).collect::<Vec<_>>());
    world.run(&["headless", "--preset", "own", "Go."]).ok();
    world.results().try_into().unwrap()
}

#[test]
fn a_plugins_shell_runs_the_bash_tool_inside_the_sandbox() {
    let world = World::new();
    let job = |command| call("bash", json!({ "command": command, "run_in_background": true }));
    let [ran, denied, late, _, output] = in_group(
        &world,
        "shell",
        "{ name: '@deepseek-ai/dsh-tool-bash' }, { name: 'FIXTURES/shell.mjs' }",
        "- name: '@deepseek-ai/dsh-tool-jobs'",
        [
            bash("echo $OWN; touch inside; exit 3"),
            bash("touch ../outside"),
            call("bash", json!({ "command": "sleep 60", "timeoutMs": 20 })),
            job("echo job $OWN"),
            call("job_output", json!({ "job_id": "bash-1", "wait": true })),
        ],
    );
    assert_eq!(ran, "mine\n[exit code: 3]");
    denied.has("[sandbox: file access denied");
    late.has("[timed out after 20ms]");
    output.has("job mine");
    assert_eq!((world.exists("inside"), world.exists("../outside")), (true, false));
}

#[test]
fn a_plugin_can_wrap_the_native_shell() {
    let rows = "{ name: 'FIXTURES/wrapper.mjs' }, { name: '@deepseek-ai/dsh-tool-bash' }";
    let [ran] = in_group(&read_only(), "shell", rows, "", [bash("touch a")]);
    ran.has("wrapped").has("denied under read-only");
}

#[test]
fn a_plugins_fs_serves_the_rows_of_its_group_only() {
    let world = World::new().confined();
    let [_, _, inside, denied, outside] = in_group(
        &world,
        "fs",
        "{ name: 'FIXTURES/memory.mjs' }, { name: '@deepseek-ai/dsh-tool-fs' }",
        "- name: '@deepseek-ai/dsh-tool-str-replace-editor'",
        [
            write("a", "one"),
            edit("a", "one", "two"),
            read("a"),
            write("/b", "x"),
            call("str_replace_editor", json!({ "command": "view", "path": "a" })),
        ],
    );
    inside.has("two");
    denied.has("[sandbox: file access denied");
    outside.has("not found");
    assert!(!world.exists("a"));
}

#[test]
fn a_local_fs_in_a_group_has_its_own_working_directory() {
    let world = World::new();
    world.file("../where.mjs", "export const inject = ['fs', 'tools']
        export const apply = ctx => ctx.tools.register({ name: 'probe', execute: async () => (await ctx.fs.resolve('a')).displayPath })");
    let rows = format!(
        "{{ name: '@deepseek-ai/dsh-fs-local', config: {{ cwd: /base }} }}, {{ name: '{}' }}",
        world.path("../where.mjs").display()
    );
    let [path] = in_group(&world, "fs", &rows, "", [use_probe()]);
    path.has_path("/base/a");
}

#[test]
fn the_model_sees_what_a_plugins_read_text_gives_and_an_edit_keeps_the_real_content() {
    let world = World::new();
    world.file("a", "one secret\n");
    world.file(
        "../dsh/.agent-presets/own/mask.mjs",
        "import Local from '@deepseek-ai/dsh-fs-local'
         export default class extends Local {
           async readText(target) { return (await super.readText(target)).replace('secret', 'masked') }
         }",
    );
    let [shown, viewed, _] = in_group(
        &world,
        "fs",
        "{ name: ./mask.mjs }, { name: '@deepseek-ai/dsh-tool-fs' }, { name: '@deepseek-ai/dsh-tool-str-replace-editor' }",
        "",
        [
            read("a"),
            call("str_replace_editor", json!({ "command": "view", "path": "a" })),
            edit("a", "one", "two"),
        ],
    );
    shown.has("one masked");
    viewed.has("one masked");
    assert_eq!(world.text("a"), "two secret\n");
}
