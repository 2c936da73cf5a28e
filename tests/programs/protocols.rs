//! What each protocol is told, and what is read from it, with a script in the program's place.

use serde_json::{Value, json};

use super::{QDSH, delegate, rows};
use crate::support::*;

const FAKE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/programs/fake.mjs");

fn with_fake(provider: &str, mut config: Value) -> World {
    config["command"] = QDSH.into();
    config["args"] = json!([FAKE]);
    config["env"] = json!({ "FAKE_API_KEY": "sk-not-for-logs" });
    World::new().patch(&rows(provider, config))
}

/// Runs a child that answers, one that fails and one that crashes. Returns what the first heard, and its report.
#[track_caller]
fn three_children(world: &World, options: &str, failure: &str) -> (Value, Value) {
    let script =
        format!("return pipeline(['answer', 'fail', 'crash'], task => agent(task, {{ {options} }}))");
    let run = world.workflow(&script, &["--run-id", "r"]);
    let answers = run.exits(3).json();
    assert_eq!(json!([answers[1], answers[2]]), json!([null, null]));
    let report = world.run(&["workflow", "show", "r", "--json"]).json();
    let error = |index: usize| report["agents"][index]["error"].as_str().unwrap();
    error(1).has(failure);
    error(2).has("exit code 7").has("broken, with [redacted]");
    (serde_json::from_str(answers[0].as_str().unwrap()).unwrap(), report["agents"][0].clone())
}

#[test]
fn an_acp_agent_gets_the_permission_of_its_row() {
    for (config, option) in [(json!({}), "reject_once"), (json!({ "permission": "allow" }), "allow_once")] {
        let (heard, agent) =
            three_children(&with_fake("acp", config), "agentType: 'acp'", "refused the task");
        assert_eq!(heard, json!([{ "outcome": { "outcome": "selected", "optionId": option } }, -32601]));
        assert_eq!(agent["cost"], 0.5);
    }
}

#[cfg(unix)]
#[test]
fn codex_gets_its_model_and_a_copy_of_its_sign_in_that_cannot_be_renewed() {
    let world = with_fake("codex", json!({ "model": "of-the-row" }));
    world.file("../home/.codex/auth.json", r#"{"tokens":{"access_token":"a","refresh_token":"r"}}"#);
    let (heard, agent) =
        three_children(&world, "agentType: 'codex', effort: 'high'", "Codex says: overloaded");
    assert_eq!(
        heard,
        json!(["of-the-row", "never", "high", "decline", { "access_token": "a", "refresh_token": "" }])
    );
    assert_eq!(
        json!([agent["model"], agent["tokens"]["total"], agent["cost"]]),
        json!(["its-model", 110, null])
    );
}

#[test]
fn claude_code_gets_its_mode_and_model_and_reports_its_cost() {
    let world = with_fake("claude-code", json!({ "permissionMode": "plan", "model": "of-the-row" }));
    let (heard, agent) =
        three_children(&world, "agentType: 'claude-code', model: 'haiku'", "says: overloaded");
    let unknown = world.workflow("return agent('answer', { agentType: 'claude-code', effort: 'off' })", &[]);
    unknown.exits(1).stderr.has("has no effort `off`");
    heard
        .to_string()
        .has("--permission-mode=plan")
        .has("ExitPlanMode")
        .has("--model=haiku")
        .lacks("of-the-row");
    assert_eq!(
        json!([agent["model"], agent["tokens"]["total"], agent["cost"]]),
        json!(["its-model", 110, 0.25])
    );
}

#[test]
fn a_program_that_does_not_speak_the_protocol_is_given_up_on() {
    let config =
        json!({ "command": QDSH, "args": [FAKE, "mute"], "startupTimeoutMs": 50, "disposeEofGraceMs": 50 });
    let [result] = World::new().patch(&rows("acp", config)).calls([delegate("Go.")]);
    result.reports_error().has("`acp` did not start").has("startupTimeoutMs");
}
