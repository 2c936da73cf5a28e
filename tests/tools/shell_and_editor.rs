//! The persistent shell and the editor.

use serde_json::{Value, json};

use crate::support::*;

fn calls<const N: usize>(world: &World, flags: &[&str], calls: [Reply; N]) -> [String; N] {
    world.model.steps([&calls[..], &[done()]].concat());
    world.run(&[&["headless", "--preset"], flags, &["Go."]].concat()).ok();
    world.results().try_into().unwrap()
}

fn editor(command: &str, mut arguments: Value) -> Reply {
    arguments["command"] = command.into();
    call("str_replace_editor", arguments)
}

#[test]
fn the_shell_survives_input_errors_and_floods() {
    let commands = [
        "KEPT='it is 你好!'; cat; read line; printf unended",
        "echo 'open",
        "echo $((1 / 0))",
        "seq 400000",
        "cat <<'END'\n$KEPT\nEND\necho $KEPT >&2; false",
        "env",
    ];
    let [input, syntax, division, flood, last, env] = calls(&World::new(), &["minimal"], commands.map(bash));
    assert_eq!(input, "unended");
    syntax.has("[exit code: ").lacks("reset");
    division.has("[exit code: 1]");
    assert!(flood.has("truncated").ends_with("400000") && flood.len() < 17_000);
    assert_eq!(last, "$KEPT\nit is 你好!\n[exit code: 1]");
    env.lacks(API_KEY);
}

#[test]
fn exit_resets_the_shell_and_nothing_outlives_the_agent() {
    let world = World::new();
    let commands = ["N=1; echo bye; exit 7", "echo \"<$N>\"; sleep 100 & echo $! > child.pid"];
    let [exited, fresh] = calls(&world, &["minimal"], commands.map(bash));
    exited.has("bye\n[shell exited: code 7]\n[shell reset");
    assert_eq!(fresh, "<>");
    world.wait_gone("child.pid");
}

#[test]
fn a_timeout_stops_a_command_that_never_stops_printing() {
    let world = World::new();
    let rows = "- { name: '@deepseek-ai/dsh-terminal' }
- { name: '@deepseek-ai/dsh-terminal-bash' }
- { name: '@deepseek-ai/dsh-tool-bash-persistent', config: { timeoutMs: 500 } }
- { name: '@deepseek-ai/dsh-tool-pwsh', disabled: true }";
    world.file("../dsh/.agent-presets/hasty/agent.cordis.yml", rows);
    let [result] = calls(&world, &["hasty"], [bash("yes")]);
    result.has("[timed out after 500ms]\n[shell reset");
}

#[test]
fn the_editor_keeps_the_bom_and_the_line_endings() {
    let world = World::new();
    world.file("sub/a.txt", "\u{feff}one\r\ntwo");
    let path = "sub/a.txt";
    let [unseen, folder, range, outside, _, _, past, exists] = calls(
        &world,
        &["minimal"],
        [
            editor("str_replace", json!({ "path": path, "old_str": "one" })),
            editor("view", json!({ "path": "." })),
            editor("view", json!({ "path": path, "view_range": [2, -1] })),
            editor("view", json!({ "path": path, "view_range": [3, 4] })),
            editor("insert", json!({ "path": path, "insert_line": 0, "new_str": "zero" })),
            editor("insert", json!({ "path": path, "insert_line": 3, "new_str": "three" })),
            editor("insert", json!({ "path": path, "insert_line": 5, "new_str": "x" })),
            editor("create", json!({ "path": path, "file_text": "" })),
        ],
    );
    folder.has(path).lacks(".git");
    range.has("     2  two").lacks("one");
    for refused in [unseen, outside, past, exists] {
        refused.reports_error();
    }
    assert_eq!(world.text(path), "\u{feff}zero\r\none\r\ntwo\r\nthree");
}
