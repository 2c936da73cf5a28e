//! Approvals for the rest of a session.

use serde_json::json;

use super::acp::Editor;
use super::text_content;
use crate::support::*;

const ALWAYS: &str = "For this session";

fn in_mode(mode: &str, call: Reply) -> Reply {
    call.with("sandbox_permissions", mode).with("justification", "It needs more")
}

fn unconfined(command: &str) -> Reply {
    in_mode("danger-full-access", bash(command))
}

/// A world whose `cargo` notes its arguments outside the workspace.
fn with_cargo() -> World {
    let world = World::new().confined();
    let cargo = world.file("../bin/cargo", "#!/bin/sh\necho \"$*\" >> \"$HOME/ran\"\n");
    set_mode(cargo, 0o755);
    world.with_bin()
}

/// Has the model make `calls` in one turn, and answers as many approvals as there are `answers`.
#[track_caller]
fn turn(world: &World, editor: &mut Editor, calls: &[Reply], answers: &[&str]) -> String {
    let (calls, first) = (calls.to_vec(), world.model.count());
    world.model.answers(move |request| calls.get(request.index - first).cloned().unwrap_or_else(done));
    let turn = editor.begin(text_content("Go."));
    let mut asked = String::new();
    for answer in answers {
        asked += &editor.choose(answer).to_string();
    }
    let next = editor.peer.until(|message| message["method"] != "session/update");
    assert_eq!((&next["id"], &next["result"]["stopReason"]), (&json!(turn), &json!("end_turn")), "{next}");
    asked
}

#[test]
fn a_pattern_covers_its_task_and_nothing_around_it() {
    let world = with_cargo();
    let mut editor = Editor::open(&world, json!([]));
    let covered = ["cargo test", "cargo test --lib 'a b'", " cargo  test 2>&1"].map(unconfined);
    turn(&world, &mut editor, &covered, &[ALWAYS]).has("`cargo test …` in danger-full-access mode");
    let lines = [
        "cargo test; touch x",
        "cargo test && touch x",
        "cargo test | tee x",
        "cargo test & touch x",
        "cargo test\ntouch x",
        "cargo test $(touch x)",
        "cargo test \"`touch x`\"",
        "cargo test <(touch x)",
        "cargo test > x",
        "cargo test > x 2>&1",
        "cargo test $HOME",
        "cargo test *",
        "cargo test 'unclosed",
        "cargo tests",
        "cargo publish",
        "./cargo test",
        "PATH=. cargo test",
    ];
    let mut others = lines.map(unconfined).to_vec();
    others.push(unconfined("cargo test").with("workdir", ".."));
    turn(&world, &mut editor, &others, &["Reject"].repeat(others.len()));
    assert_eq!(world.text("../home/ran"), "test\ntest --lib a b\ntest\n");
    assert!(!world.exists("x"));
}

#[test]
fn other_commands_and_files_are_allowed_only_exactly() {
    let world = World::new().confined();
    let mut editor = Editor::open(&world, json!([]));
    let outside = |name: &str| in_mode("danger-full-access", write(&format!("../home/{name}"), "x"));
    let calls = [
        unconfined("touch one"),
        unconfined("touch one"),
        unconfined("touch one two"),
        outside("a"),
        outside("./a"),
        outside("b"),
    ];
    turn(&world, &mut editor, &calls, &[ALWAYS, "Reject", ALWAYS, "Reject"]).has("exactly `touch one`");
    assert_eq!(
        ["one", "two", "../home/a", "../home/b"].map(|name| world.exists(name)),
        [true, false, true, false]
    );
}

#[test]
fn a_pattern_holds_for_its_mode_and_its_session_until_the_permissions_change() {
    let world = with_cargo().env("DSH_PERMISSION_MODE", "read-only");
    let mut editor = Editor::open(&world, json!([]));
    let confined = [in_mode("workspace-write", bash("cargo test"))];
    turn(&world, &mut editor, &confined, &[ALWAYS]);
    turn(&world, &mut editor, &[unconfined("cargo test")], &["Reject"]);
    editor.reload(&world);
    turn(&world, &mut editor, &confined, &[]);
    editor.prompt("/permission");
    json!(editor.peer.seen).to_string().has("Allowed: `cargo test …` in workspace-write mode");

    let original = editor.session.clone();
    let fork = world.run(&["session", "fork", original.as_str().unwrap()]).ok().stdout.trim().to_owned();
    editor.session = fork.into();
    editor.load(&world);
    turn(&world, &mut editor, &confined, &["Reject"]);

    editor.session = original;
    editor.prompt("/permission read-only");
    turn(&world, &mut editor, &confined, &["Reject"]);
}

#[test]
fn allowing_what_a_plugin_asks_does_not_widen_the_sandbox() {
    let world = with_cargo();
    let source = "export const apply = ctx => { ctx.on('tools/pre-execute', () => ({ kind: 'ask', reason: 'Careful' })) }";
    world.file("../dsh/ask.mjs", source);
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./ask.mjs }]");
    let mut editor = Editor::open(&world, json!([]));
    let calls = [bash("cargo test"), unconfined("cargo test")];
    turn(&world, &mut editor, &calls, &[ALWAYS, "Reject"]).has("Careful").has("danger-full-access mode");
    assert!(!world.exists("../home/ran"));
}

#[test]
fn the_permissions_marked_are_those_that_the_preset_leaves() {
    let world = World::new();
    world.file("../dsh/settings.yaml", "agent-presets: { default: readonly }");
    let mut editor = Editor::open(&world, json!([]));
    for chosen in ["workspace-write", "danger-full-access"] {
        editor.prompt(&format!("/permission {chosen}"));
        editor.peer.seen.clear();
        editor.prompt("/permission");
        json!(editor.peer.seen).to_string().has("* read-only").lacks(&format!("* {chosen}"));
    }
}
