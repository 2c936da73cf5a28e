//! The subagent tool, with qdsh as the other program.

use serde_json::json;

use super::{delegate, delegate_steps, rows, with_qdsh};
use crate::support::*;

#[test]
fn a_child_sees_only_its_task_and_gives_its_last_message() {
    let world = with_qdsh();
    let steps = vec![text("Looking.").and(write("made.txt", "new\n")), text("完成")];
    assert_eq!(delegate_steps(&world, &[], steps), "完成\n");
    assert_eq!(world.text("made.txt"), "new\n");
    world.model.requests()[1].user_text().has("The inner task.").lacks("The outer task.");
    // It has a home of its own, so the parent's session is the only one.
    json!(world.session_log()).to_string().has("完成").lacks("Looking.");
}

#[test]
fn a_failure_reaches_the_parent_with_its_cause() {
    let steps = vec![text("Half way.").and(read("missing")), status(400, "no such thing")];
    delegate_steps(&with_qdsh(), &[], steps).reports_error().has("no such thing").has("Half way.");

    let world = World::new().patch(&rows("codex", json!({ "command": "no-such-codex" })));
    let [result] = world.calls([delegate("Go.")]);
    result.reports_error().has("no-such-codex").has("install it");
}

#[cfg(unix)]
#[test]
fn the_parents_sandbox_holds_whatever_the_child_allows_itself() {
    let env = json!({ "DEEPSEEK_API_KEY": API_KEY, "DSH_PERMISSION_MODE": "danger-full-access" });
    let config = json!({ "command": super::QDSH, "args": ["acp"], "env": env, "writable": ["../cache"] });
    let world = World::new().env("OTHER_TOKEN", "private").patch(&rows("acp", config));
    let attempt = |name: &str| {
        vec![bash(&format!("for f in {name} ../{name} ../cache/{name}; do echo > $f; done; env")), echo()]
    };
    let written =
        |name: &str| ["", "../", "../cache/"].map(|folder| world.exists(&format!("{folder}{name}")));
    delegate_steps(&world, &[], attempt("a")).lacks("private");
    assert_eq!(written("a"), [true, false, true]);
    delegate_steps(&world, &["--permission", "read-only"], attempt("b"));
    assert_eq!(written("b"), [false, false, true]);
}

#[cfg(unix)]
#[test]
fn a_kill_of_the_parent_ends_the_child_and_its_commands() {
    let world = with_qdsh();
    world.model.answers(|request| match request.prompt() {
        "Wait." => bash("echo $$ > pid; sleep 600"),
        _ => delegate("Wait."),
    });
    let parent = world.spawn_with("TMPDIR", world.path("../home").to_str().unwrap(), &["headless", "Go."]);
    world.pid("pid");
    parent.signal(Signal::KILL);
    world.wait_gone("pid");
}

#[test]
fn a_row_that_cannot_be_honoured_stops_the_start() {
    let refused = |patch: &str, cause: &str| {
        let world = World::new().patch(&rows("codex", json!({}))).patch(patch);
        world.headless().exits(2).stderr.has(cause);
    };
    refused(
        "- { id: delegate, config: { provider: codex, toolName: d, persona: Be kind. } }",
        "takes no `persona`",
    );
    refused("- { id: program, config: { permissionMode: sometimes } }", "approve-for-me");
    refused("- { id: program, config: { providerName: spawn } }", "called `spawn` already");
}
