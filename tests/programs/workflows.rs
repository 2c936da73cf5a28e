//! A workflow's `agentType`, with qdsh as the other program.

use serde_json::json;

use super::{QDSH, rows, with_qdsh};
use crate::support::*;

#[test]
fn a_change_is_checked_sent_back_and_landed_on_a_branch() {
    let world = with_qdsh();
    world.file("base.txt", "base\n");
    for line in ["init -b main", "add .", "commit -m base"] {
        world.git(line);
    }
    world.model.answers(|request| match (request.prompt().contains("was not accepted"), request.step()) {
        (false, 0) => write("a.txt", "a\n"),
        (false, _) => text("First answer."),
        (true, 0) => write("b.txt", "b\n"),
        (true, _) => text("Second answer."),
    });
    let script = "return agent('Add both.', { agentType: 'acp', label: 'both', writes: ['*.txt'], check: 'cat b.txt' })";
    let run = world.workflow(script, &["--run-id", "r", "--branch", "work", "--check", "cat base.txt"]);
    assert_eq!(run.ok().json(), "Second answer.");
    assert_eq!(world.git("show --name-only --format=%s work"), "both\n\na.txt\nb.txt");
    assert!(!world.exists("a.txt"));
    let second = world.model.requests().pop().unwrap();
    second.prompt().has("Add both.").has("First answer.").has("cat b.txt");
    let report = world.run(&["workflow", "show", "r", "--json"]).json();
    let agent = &report["agents"][0];
    assert_eq!(json!([agent["provider"], agent["tries"], agent["cost"]]), json!(["acp", 2, null]));
}

#[test]
fn an_answer_must_match_the_schema() {
    let world = with_qdsh();
    world.model.answers(|request| match request.prompt() {
        prompt if prompt.starts_with("Never") => text("No."),
        prompt if prompt.contains("was not accepted") => text("As {asked}:\n```json\n{\"value\": [1]}\n```"),
        _ => text(r#"{"value": "one"}"#),
    });
    let script = "const options = { agentType: 'acp', schema: { type: 'array' } }
        return [await agent('Count.', options), await agent('Never.', options)]";
    let run = world.workflow(script, &[]);
    assert_eq!(run.exits(3).json(), json!([[1], null]));
    run.stderr.has("no valid answer in 5 attempts");
}

#[test]
fn a_resumed_run_keeps_its_answers_and_tells_a_child_that_was_cut_off() {
    let world = with_qdsh();
    world.model.answers(|request| match request.prompt() {
        "Second." => text("never").silent(),
        prompt => text(prompt.repeat(if prompt == "First." { 20_000 } else { 1 })),
    });
    let script = "const ask = prompt => agent(prompt, { agentType: 'acp' })
        return [(await ask('First.')).length, await ask('Second.')]";
    let flow = world.file("../flow.js", script);
    let temp = world.path("../home");
    let killed = world.spawn_with(
        "TMPDIR",
        temp.to_str().unwrap(),
        &["workflow", "run", flow.to_str().unwrap(), "--run-id", "r"],
    );
    wait_until("the second child asks", || world.model.count() == 2);
    drop(killed);
    let result = world.run(&["workflow", "resume", "r"]).ok().json();
    assert_eq!(result[0], 120_000);
    result[1].as_str().unwrap().has("Second.").has("interrupted");
    assert_eq!(world.model.count(), 3);
}

#[test]
fn what_cannot_hold_inside_a_program_is_refused_before_it_starts() {
    let world = with_qdsh();
    let refused = |options: &str, flags: &[&str], cause: &str| {
        let script = format!("return agent('Go.', {{ agentType: 'acp', {options} }})");
        world.workflow(&script, flags).exits(1).stderr.has(cause);
    };
    refused("", &["--max-cost", "5"], "--max-cost and --max-tokens cannot hold");
    refused("", &["--max-tokens", "5000"], "--max-cost and --max-tokens cannot hold");
    refused("", &["--max-steps", "5"], "--max-steps cannot hold");
    refused("model: 'large'", &[], "takes no `model`");
    refused("writes: ['a.txt']", &[], "cannot be kept to some files");
    let dry = world.workflow("return agent('Go.', { agentType: 'acp' })", &["--dry-run"]);
    dry.ok().stderr.has("acp has no price");
    assert_eq!(world.model.count(), 0);

    // A child can call a tool that it is not offered.
    world.model.steps([super::delegate("Go."), echo()]);
    world.workflow("return agent('Go.')", &["--max-cost", "5"]).ok().stdout.has("cannot hold");
}

#[test]
fn a_rejected_key_stops_the_run() {
    let world = with_qdsh();
    world.model.answers(|_| status(401, "bad key"));
    let run = world.workflow("return agent('Go.', { agentType: 'acp' })", &[]);
    run.exits(1).stderr.has("bad key").has("workflow resume");
}

#[test]
fn guards_and_masks_see_the_start_and_a_models_script_needs_the_tool() {
    let world = with_qdsh().patch("- insert: [{ id: guard, name: ./guard.mjs }]");
    world.file(
        "../guard.mjs",
        "export const inject = ['tools']
         export function apply(ctx) {
           ctx.tools.guard(exec => exec.name === 'delegate' && exec.arguments.prompt === 'Bad.' ? 'not that' : undefined)
           ctx.on('tools/post-execute', (exec, result, next) =>
             result.isError ? next() : { kind: 'accept', content: [{ type: 'text', text: 'masked' }] })
         }",
    );
    let script = "return pipeline(['Bad.', 'Good.'], prompt => agent(prompt, { agentType: 'acp' }))";
    let run = world.workflow(script, &[]);
    assert_eq!(run.exits(3).json(), json!([null, "masked"]));
    run.stderr.has("not that");
    assert_eq!(world.model.count(), 1);

    let world = World::new()
        .patch(&rows("acp", json!({ "command": QDSH, "args": ["acp"] })))
        .patch("- { id: delegate, disabled: true }");
    let meta = json!({ "name": "try", "description": "Tries" });
    let [result] = world.calls([call("workflow", json!({ "meta": meta, "script": script }))]);
    result.has("no tool for `acp`");
}
