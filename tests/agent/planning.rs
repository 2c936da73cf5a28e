//! Goals, plan mode, questions, deliverables and the reminder for repeated calls.

use serde_json::{Value, json};

use crate::support::*;

fn events(world: &World, kind: &str) -> Vec<Value> {
    let log = world.session_log().into_iter();
    log.filter(|event| event["type"] == kind).map(|event| event["data"].clone()).collect()
}

fn continue_session(world: &World, line: &str) -> Run {
    world.run(&["headless", "--session-id", world.session_log()[0]["id"].as_str().unwrap(), line])
}

fn last_request(world: &World) -> Request {
    world.model.requests().pop().unwrap()
}

/// Updates the goal with the id and revision that the newest round names.
fn update(request: &Request, action: &str, reason: &str) -> Reply {
    let text = request.user_text();
    let (id, rest) = text.rsplit_once("(goal_id ").unwrap().1.split_once(", revision ").unwrap();
    let revision: u32 = rest.split_once(')').unwrap().0.parse().unwrap();
    call(
        "update_goal",
        json!({ "goal_id": id, "revision": revision, "action": action, "blocked_reason": reason }),
    )
}

#[test]
fn a_goal_stops_at_its_round_limit() {
    let world = World::new();
    let create = |objective| call("create_goal", json!({ "objective": objective, "max_goal_rounds": 2 }));
    let stale = call("update_goal", json!({ "goal_id": "other", "revision": 1, "action": "complete" }));
    let run = world.turn([create(" "), create("Ship it"), create("More"), stale, done(), done(), done()]);
    run.ok().stderr.has("round limit of 2");
    let results = world.results();
    results[0].has("objective is empty");
    results[1].has("\"armed\"");
    results[2].has("already a goal");
    results[3].has("read it again");
    last_request(&world).user_text().has("Ship it").has("Round: 2/2");
    assert_eq!(world.model.requests().len(), 7);
    assert_eq!(events(&world, "goal/change")[1]["goal"]["blockedReason"]["code"], "round-limit");
    continue_session(&world, "/goal resume").exits(1).stderr.has("exhausted 2 goal rounds");
    continue_session(&world, "/goal clear").ok();
    continue_session(&world, "/goal").ok().stdout.has("no goal");
}

#[test]
fn the_model_cannot_pause_a_goal_or_mark_it_blocked_before_the_third_round() {
    let world = World::new();
    world.model.answers(|request| match request.step() {
        0 => update(request, "pause", ""),
        1 | 3 | 5 => update(request, "blocked", "no database"),
        _ => done(),
    });
    world.run(&["headless", "/goal Migrate the data"]).ok();
    let results = world.results();
    results[0].has("the user spoke");
    results[2].has("blocked requires at least 3 consecutive goal rounds");
    results[3].has("model-reported");
    continue_session(&world, "/goal").ok().stdout.has("blocked, 3 of 256").has("no database");
}

#[test]
fn a_continued_goal_waits_until_it_is_resumed() {
    let world = World::new();
    world.model.answers(|_| status(400, "no"));
    world.run(&["headless", "/goal Fix the tests"]).fails();
    world.model.answers(|_| done());
    continue_session(&world, "hello").ok();
    continue_session(&world, "/goal EDIT Fix every test")
        .ok()
        .stdout
        .has("active, 1 of 256")
        .has("/goal resume");
    assert_eq!(world.model.requests().len(), 2);

    world.model.answers(|request| if request.step() == 1 { update(request, "complete", "") } else { done() });
    continue_session(&world, "/goal resume").ok();
    last_request(&world).user_text().has("Fix every test").has("Round: 2/256").has("The goal is complete");
    assert_eq!(world.model.requests().len(), 4);
}

#[test]
fn a_round_that_a_plugin_drops_blocks_the_goal() {
    let world = World::new();
    let plugin =
        "export const apply = ctx => { ctx.on('agent/pre-step', () => ({ kind: 'enter', messages: [] })) }";
    let path = world.file("../drop.mjs", plugin);
    let world = world.patch(&format!("- insert:\n    - id: drop\n      name: {}\n", path.display()));
    world.run(&["headless", "/goal Anything"]).ok();
    assert_eq!(events(&world, "goal/change")[1]["goal"]["blockedReason"]["code"], "prompt-rejected");
}

#[test]
fn plan_mode_lasts_until_the_user_lifts_it() {
    let world = World::new();
    let submit = |plan| call("exit_plan_mode", json!({ "plan": plan }));
    world.model.steps([submit("#"), submit("# Export"), done(), done(), submit("# Export"), done()]);
    world.run(&["headless", "/plan Add an export"]).ok();
    continue_session(&world, "Yes, go ahead").ok();
    last_request(&world).system_text().has("You are in plan mode");
    continue_session(&world, "/plan OFF").ok();
    continue_session(&world, "Go").ok();
    last_request(&world).system_text().lacks("plan mode");
    last_request(&world).user_text().has("Add an export").has("Plan mode is off");
    let results = world.results();
    results[0].has("# heading");
    results[1].has("nobody can be asked").has("not approved");
    results[2].has("only available in plan mode");
    assert_eq!(events(&world, "plan/mode"), [json!({ "active": true }), json!({ "active": false })]);
}

#[test]
fn the_verified_preset_does_not_count_unanswered_questions_as_failures() {
    let world = World::new();
    let ask = |questions| call("ask_user_question", json!({ "questions": questions }));
    let one =
        json!({ "id": "a", "question": "Which?", "options": [{ "label": "This" }], "multi_select": true });
    world.model.steps([ask(json!([])), ask(json!([one, one])), ask(json!([one])), done()]);
    world.run(&["headless", "--preset", "verified", "go"]).ok();
    let results = world.results();
    results[0].has("no question");
    results[1].has("id of its own");
    results[2].has("nobody can be asked");
    last_request(&world).user_text().lacks("[verify]");
}

#[test]
fn a_child_is_not_offered_tools_that_need_a_user() {
    let world = World::new();
    world.workflow("return agent('child')", &[]).ok();
    last_request(&world)
        .tool_names()
        .join(" ")
        .lacks("goal")
        .lacks("plan")
        .lacks("ask_user")
        .lacks("present");
}

#[test]
fn only_files_that_exist_are_presented() {
    let world = World::new();
    let report = canonical(world.file("报告.md", "text"));
    let present = |path| call("present", json!({ "files": [{ "path": path }] }));
    let [missing, folder, found] = world.calls([present("nope"), present("."), present("报告.md")]);
    missing.has("not found");
    folder.has("folder");
    found.has("Presented 报告.md");
    let presented = events(&world, "deliverables/presented");
    assert_eq!((presented.len(), &presented[0]["files"]), (1, &json!([{ "path": report }])));
}

#[test]
fn identical_calls_in_a_row_get_reminders() {
    let config = "{ thresholds: [3, 2], exclude: ['get_*'], argumentsPreviewChars: 4 }";
    let world = World::new().patch(&format!("- id: repeat-tool-reminder\n  config: {config}\n"));
    let reordered = call("read", json!({ "limit": 1, "file_path": "a" }));
    let same = || call("read", json!({ "file_path": "a", "limit": 1 }));
    world.calls([read("b"), same(), call("get_goal", json!({})), reordered, same(), same()]);
    let text = last_request(&world).user_text();
    text.has("read call 2 times").has("read call 3 times").has("Arguments: {\"fi…");
    assert_eq!(text.matches("in a row").count(), 2);
}
