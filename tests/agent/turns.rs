//! The agent loop and its log.

use serde_json::{Value, json};

use crate::support::*;

fn count(log: &[Value], kind: &str) -> usize {
    log.iter().filter(|event| event["type"] == kind).count()
}

#[test]
fn only_the_final_answer_goes_to_stdout() {
    let world = World::new();
    let run = world.turn([text("Looking.").and(bash("echo noise")), text("Готово ✅").reasoning("Quietly.")]);
    assert_eq!(run.ok().stdout, "Готово ✅\n");
    assert_eq!(world.model.requests()[0].prompt(), "Do the task.");
}

#[test]
fn a_batch_of_calls_is_answered_in_call_order() {
    let world = World::new();
    world.file("long.txt", "long\n".repeat(50_000));
    world.file("short.txt", "short\n");
    let batch = read("long.txt").and(read("short.txt")).and(bash("echo made > new.txt")).and(read("new.txt"));
    world.turn([batch, done()]).ok();
    let results = world.results();
    results[0].has("1: long");
    results[1].has("1: short");
    results[3].has("1: made");
}

#[test]
fn bad_calls_come_back_as_errors() {
    let [unknown, malformed, mistyped, incomplete] = World::new().calls([
        call("teleport", json!({})),
        call("glob", json!("{\"pattern\": \"*")),
        call("glob", json!({ "pattern": false })),
        call("read", json!({})),
    ]);
    unknown.reports_error().has("teleport");
    malformed.reports_error();
    mistyped.reports_error().has("pattern");
    incomplete.reports_error().has("file_path");
}

#[test]
fn the_log_is_versioned_jsonl_of_numbered_events() {
    let world = World::new();
    world.calls([bash("true")]);
    let log = world.session_log();
    assert_eq!((&log[0]["type"], &log[0]["version"]), (&json!("session"), &json!(1)));
    let events = &log[1..];
    assert!(events.iter().all(|event| event["time"].is_number() && event["data"].is_object()), "{events:?}");
    let numbers: Vec<_> = events.iter().map(|event| event["seq"].as_u64().unwrap()).collect();
    assert!(numbers.windows(2).all(|pair| pair[1] == pair[0] + 1), "{numbers:?}");
    let kinds =
        ["turn/start", "assistant/message", "tool/call", "tool/result", "turn/end", "assistant/chunk"];
    assert_eq!(kinds.map(|kind| count(events, kind)), [1, 2, 1, 1, 1, 0]);
    json!(log).to_string().has("Do the task.").lacks(API_KEY);
}

#[test]
fn an_interrupt_leaves_every_call_with_a_result() {
    let world = World::new();
    let started = bash("true").and(bash("true")).and(bash("echo $$ > third.pid; sleep 100"));
    world.model.steps([(0..6).fold(started, |batch, _| batch.and(bash("touch late")))]);
    let running = world.spawn(&["headless", "Go."]);
    world.pid("third.pid");
    running.signal(Signal::INT);
    running.wait().exits(130);
    world.wait_gone("third.pid");
    assert_eq!(count(&world.session_log(), "tool/result"), 9);
    assert!(!world.exists("late"));
}

#[test]
fn broken_arguments_are_not_sent_back_to_a_server_that_would_refuse_them() {
    let world = World::new();
    let [result] = world.calls([call("read", r#"{"file_path": "a"#.into())]);
    result.has("not valid JSON");
    let request = world.model.requests().pop().unwrap();
    assert_eq!(request.messages("assistant")[0]["tool_calls"][0]["function"]["arguments"], "{}");
}
