//! A sandbox that fails its proof, as it does under Wine, and on Windows when it has nowhere to be tried.

use serde_json::json;

use crate::support::*;

const REASON: &str = "there is no sandbox";
const FIX: &str = "--permission danger-full-access";
const FULL_ACCESS: [&str; 2] = ["--permission", "danger-full-access"];

fn confined() -> World {
    let world = World::native().env("DSH_PERMISSION_MODE", "workspace-write");
    if is_wine() { world } else { without_temp(world) }
}

fn without_temp(world: World) -> World {
    let missing = world.path("missing").display().to_string();
    world.env("TMP", &missing).env("TEMP", &missing)
}

#[test]
fn a_trial_that_cannot_run_proves_nothing() {
    without_temp(confined()).run(&["doctor"]).exits(1).stdout.has("there is no sandbox: no temporary folder");
}

#[test]
fn doctor_says_why_and_claims_no_confinement() {
    let run = confined().run(&["doctor"]);
    run.exits(1).stdout.has(REASON).has(FIX).lacks("write only in the workspace");
    assert_eq!(run.stdout.contains("created a file outside its workspace"), is_wine(), "{}", run.stdout);
    let unconfined = confined().env("DSH_PERMISSION_MODE", "danger-full-access");
    unconfined.run(&["doctor"]).ok().stdout.has(REASON);
}

#[test]
fn with_nobody_to_ask_commands_are_refused_and_file_tools_keep_to_the_mode() {
    let world = confined();
    let command = || shell("echo x > ran");
    let [plain, background, escalated, _, outside] = world.calls([
        command(),
        command().with("run_in_background", true),
        command().with("sandbox_permissions", "danger-full-access").with("justification", "It needs more"),
        write("inside", "x"),
        write("../home/outside", "x"),
    ]);
    for result in [plain, background, escalated] {
        result.reports_error().has(REASON).has(FIX);
    }
    outside.reports_error();
    assert_eq!(["ran", "inside", "../home/outside"].map(|name| world.exists(name)), [false, true, false]);
}

#[test]
fn each_command_is_asked_about_with_the_reason() {
    let world = confined();
    world.model.steps([shell("echo x > allowed"), shell("echo x > rejected"), done()]);
    let mut peer = Peer::start(&world, &["acp"]);
    peer.call("initialize", json!({ "protocolVersion": 1 }));
    let opened = peer.call("session/new", json!({ "cwd": world.path(""), "mcpServers": [] }));
    let prompt = json!({ "sessionId": opened["sessionId"], "prompt": [{ "type": "text", "text": "Go." }] });
    let turn = peer.begin("session/prompt", prompt);
    for kind in ["allow_once", "reject_once"] {
        let asked = peer.until(|message| message["method"] == "session/request_permission");
        asked.to_string().has(REASON);
        let options = asked["params"]["options"].as_array().unwrap();
        let chosen = &options.iter().find(|option| option["kind"] == kind).unwrap()["optionId"];
        let outcome = json!({ "outcome": "selected", "optionId": chosen });
        peer.send(json!({ "id": asked["id"], "result": { "outcome": outcome } }));
    }
    peer.response(turn);
    assert_eq!(["allowed", "rejected"].map(|name| world.exists(name)), [true, false]);
}

#[test]
fn a_run_learns_of_it_before_it_pays_for_a_child() {
    let world = confined();
    let scripts: [(&str, &[&str]); 4] = [
        ("return await agent({ run: 'echo x > ran' })", &[]),
        ("return await agent('Fix it', { check: 'echo x > ran' })", &[]),
        ("return await agent('Fix it', { isolation: 'worktree' })", &[]),
        ("return await agent('Fix it')", &["--branch", "work"]),
    ];
    for (script, flags) in scripts {
        world.workflow(script, flags).fails().stderr.has(REASON).has(FIX);
    }
    assert!(world.model.requests().is_empty() && !world.exists("ran"));
    world.workflow("return await agent('Look')", &[]).ok().stderr.has("this run's commands will be refused");
}

#[test]
fn a_run_with_full_access_is_told_that_its_own_limits_do_not_bind_commands() {
    let world = confined();
    let script = "return (await agent({ run: ['cmd', '/c', 'exit', '7'] }, { writes: [] })).exitCode";
    let run = world.workflow(script, &FULL_ACCESS);
    run.ok().stderr.has(REASON).has("`writes`");
    assert_eq!(run.json(), 7);
}

#[test]
fn a_read_only_agent_gets_no_command_even_in_a_run_with_full_access() {
    let world = confined();
    world.file(
        ".claude/agents/reader.md",
        "---\nname: reader\ndescription: Reads\npermissionMode: plan\n---\nRead.\n",
    );
    world.model.steps([shell("echo x > ran"), echo()]);
    let run = world.workflow("return await agent('Look', { agentType: 'reader' })", &FULL_ACCESS);
    run.ok().stdout.has("never have more than read-only mode");
    assert!(!world.exists("ran"));
}
