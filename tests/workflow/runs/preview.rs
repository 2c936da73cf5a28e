//! What a user is told before a resume, and what stays when a resume is stopped.

use serde_json::{Value, json};

use crate::support::*;

const FIX_THEN_CHECK: &str = "
    phase('Fix')
    await parallel(['fix a', 'fix b'].map(prompt => () => agent(prompt, { label: prompt })))
    phase('Check')
    return parallel([1, 2, 3].map(n => () => agent(`check ${n}`)))";

fn world_failing(prompt: &'static str, script: &str) -> World {
    let world = World::new();
    world
        .model
        .answers(move |request| if request.prompt() == prompt { status(400, "no luck") } else { done() });
    world.workflow(script, &["--run-id", "r"]).exits(3);
    world
}

fn preview(world: &World) -> Value {
    world.run(&["workflow", "resume", "r", "--dry-run", "--json"]).ok().json()
}

fn rows(list: &Value, keys: &[&str]) -> Vec<String> {
    let row =
        |item: &Value| keys.iter().map(|key| item[key].as_str().unwrap()).collect::<Vec<_>>().join(": ");
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_dry_resume_names_the_children_that_follow_a_failure_and_changes_nothing() {
    let world = world_failing("fix b", FIX_THEN_CHECK);
    let journal = world.text("../dsh/qdsh/runs/r/journal.jsonl");
    let found = preview(&world);
    assert_eq!(rows(&found["willRun"], &["label", "reason"]), ["fix b: failed"]);
    assert_eq!(rows(&found["mayRun"], &["label"]), ["check 1", "check 2", "check 3"]);
    assert_eq!((&found["kept"], &found["scriptChanged"]), (&json!(1), &json!(false)));
    let told = world.run(&["workflow", "resume", "r", "--dry-run"]);
    told.ok().stdout.has("1 agent will run (failed): fix b").has("3 agents may run again");
    for flag in ["--max-cost=1", "--check-timeout=1", "--check=true", "--fail-on=low", "--raw"] {
        world.run(&["workflow", "resume", "r", "--dry-run", flag]).exits(2).stderr.has("cannot be used with");
    }
    assert_eq!((world.model.count(), world.text("../dsh/qdsh/runs/r/journal.jsonl")), (5, journal));

    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("fix b", 0) => write("b", "fixed"),
        _ => done(),
    });
    world.run(&["workflow", "resume", "r"]).ok();
    assert_eq!(world.model.count(), 5 + 2 + 3);
}

#[test]
fn a_dry_resume_leaves_out_children_that_do_not_wait_for_the_failure() {
    let script =
        "return pipeline(['a', 'b'], item => agent(`fix ${item}`), (_, item) => agent(`check ${item}`))";
    let found = preview(&world_failing("fix b", script));
    assert_eq!(rows(&found["willRun"], &["label"]), ["fix b"]);
    assert_eq!(found["kept"], 2);
    assert!(rows(&found["mayRun"], &["label"]).iter().all(|label| label == "check b"));
}

#[test]
fn a_dry_resume_reads_the_edited_script() {
    let world = world_failing("check 3", FIX_THEN_CHECK);
    world.file(
        "../flow.js",
        FIX_THEN_CHECK.replace("agent(prompt,", "agent(`${prompt}!`,").replace("'fix b'", "'fix c'"),
    );
    let found = preview(&world);
    assert_eq!(
        rows(&found["willRun"], &["label", "reason"]),
        ["fix a: changed", "fix c: notStarted", "check 3: failed"]
    );
    assert_eq!(found["scriptChanged"], true);
    world.file("../flow.js", "throw Error('half edited')");
    preview(&world)["error"].as_str().unwrap().has("half edited");
}

#[test]
fn the_last_result_stays_when_a_retry_is_stopped() {
    let world = world_failing("b", "return [await agent('a'), await agent('b')]");
    let show = |flags: &[&str]| world.run(&[&["workflow", "show", "r"], flags].concat());
    world.model.answers(|_| done().silent());
    for requests in [3, 4] {
        let retry = world.spawn(&["workflow", "resume", "r"]);
        wait_until("the failed child asks again", || world.model.count() == requests);
        retry.signal(Signal::INT);
        retry.wait().exits(130);
        let report = show(&["--json"]).ok().json();
        assert_eq!(report["earlierResult"], json!({ "attempt": 1, "value": ["done", null] }));
        report["agents"][1]["earlier"]["error"].as_str().unwrap().has("no luck");
    }
    show(&[]).ok().stdout.has("result of attempt 1: [");
    show(&["--markdown"]).ok().stdout.has("Attempt 1 had this result");
    assert_eq!(rows(&preview(&world)["willRun"], &["reason"]), ["unfinished"]);

    world.model.answers(|_| done());
    world.run(&["workflow", "resume", "r"]).ok();
    let report = show(&["--json"]).ok().json();
    assert!(report["earlierResult"].is_null() && report["agents"][1]["earlier"].is_null());
}
