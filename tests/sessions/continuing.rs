//! Stored sessions: continuing, listing and forking them, and commands.

use serde_json::{Value, json};

use crate::support::*;

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs a first task, and gives the id of its session.
fn begin(world: &World, flags: &[&str]) -> String {
    let run = world.run(&[&["headless", "--json"], flags, &["first task"]].concat());
    lines(&run.ok().stdout)[0]["sessionId"].as_str().unwrap().to_owned()
}

fn continue_session(world: &World, id: &str, task: &str) -> Run {
    world.run(&["headless", "--session-id", id, task])
}

fn log_of(id: &str) -> String {
    format!("../dsh/qdsh/sessions/{id}/session.jsonl")
}

fn last_request(world: &World) -> Request {
    world.model.requests().pop().unwrap()
}

#[test]
fn json_streams_the_events_of_a_turn() {
    let world = World::new();
    world.model.steps([bash("yes | head -c 9000").reasoning("hm"), done()]);
    let events = lines(&world.run(&["headless", "--json", "go"]).ok().stdout);
    let kinds: Vec<_> =
        events.iter().map(|event| event.get("phase").unwrap_or(&event["type"]).as_str().unwrap()).collect();
    assert_eq!(
        kinds.join(" "),
        "session turn_start step_start thinking tool_call tool_result step_end step_start text step_end turn_end final"
    );
    assert_eq!(
        (&events[5]["truncated"], events.last()),
        (&json!(true), Some(&json!({ "type": "final", "text": "done" })))
    );
    let refused = world.run(&["headless", "--json", "--session-id", "absent", "go"]);
    assert_eq!(refused.exits(2).json()["type"], "error");
}

#[test]
fn a_killed_session_resumes_with_one_result_for_every_call() {
    let world = World::new();
    let id = begin(&world, &[]);
    world.model.steps([done(), bash("echo $$ > pid; sleep 30").and(bash("true")), done()]);
    let running = world.spawn(&["headless", "--session-id", &id, "second task"]);
    world.pid("pid");
    continue_session(&world, &id, "rival").exits(2).stderr.has("in use").has(&id);
    running.signal(Signal::KILL);
    world.wait_gone("pid");
    let _ = running.wait();
    wait_unlocked(world.path(&log_of(&id)));
    world.file(&log_of(&id), world.text(&log_of(&id)) + "{\"type\":\"torn");

    continue_session(&world, &id, "third task").ok();
    let results = world.results();
    results[0].has("may have taken effect");
    results[1].has("before this call began");
    last_request(&world).user_text().has("first task").has("second task").lacks("rival");
    let log = lines(&world.text(&log_of(&id)));
    assert!(log[1..].iter().zip(0..).all(|(event, seq)| event["seq"] == seq));
    assert_eq!(log.iter().filter(|event| event["type"] == "tool/result").count(), 2);
}

#[test]
fn a_log_cut_at_any_line_or_saved_by_an_editor_still_opens() {
    let world = World::new();
    world.model.answers(
        |request| if request.step() == 0 { read("a").and(read("b")).reasoning("hm") } else { done() },
    );
    let id = begin(&world, &[]);
    let whole = world.text(&log_of(&id));
    let mut variants: Vec<_> = whole.match_indices('\n').map(|(end, _)| whole[..=end].to_owned()).collect();
    variants.push(format!("\u{feff}{}", whole.replace('\n', "\r\n\r\n")));
    for text in variants {
        world.file(&log_of(&id), text);
        // The fake model refuses a history in which a call lacks its result.
        continue_session(&world, &id, "again").ok();
    }
}

#[test]
fn a_bad_log_is_named_and_left_alone() {
    let world = World::new();
    let (good, bad) = (begin(&world, &[]), begin(&world, &[]));
    let whole = world.text(&log_of(&bad));
    let forked = format!("{whole}{}\n", whole.lines().nth(2).unwrap());
    let newer = whole.replace("\"version\":1", "\"version\":99");
    for (text, cause) in [(&*forked, "stands where"), (&newer, "newer qdsh"), ("garbage", "not the header")] {
        world.file(&log_of(&bad), text);
        continue_session(&world, &bad, "again").fails().stderr.has("session.jsonl:").has(cause);
        assert_eq!(world.text(&log_of(&bad)), text);
    }
    world.workflow("return agent('child')", &[]).ok();
    let list = world.run(&["session", "list", "--json"]);
    list.ok().stderr.has(&bad);
    let listed = list.json();
    assert_eq!(
        (listed.as_array().unwrap().len(), &listed[0]["id"], &listed[0]["title"]),
        (1, &json!(good), &json!("first task"))
    );
}

#[test]
fn a_fork_shares_earlier_turns_but_not_later_ones() {
    let world = World::new();
    let id = begin(&world, &[]);
    let fork = world.run(&["session", "fork", &id]).ok().stdout.trim().to_owned();
    continue_session(&world, &id, "left").ok();
    continue_session(&world, &fork, "right").ok();
    last_request(&world).user_text().has("first task").has("right").lacks("left");
    world.run(&["session", "show", &fork]).ok().stdout.has("> first task").has("> right").has("done");
}

#[test]
fn a_session_keeps_its_choices_until_they_are_changed() {
    let world = World::new();
    let id = begin(&world, &["--model", "special", "--permission", "read-only"]);
    world.model.answers(|request| if request.step() % 2 == 1 { write("a", "x") } else { done() });
    continue_session(&world, &id, "write").ok();
    assert!(!world.exists("a") && last_request(&world).body["model"] == "special");

    continue_session(&world, &id, "/permission").ok().stdout.has("* read-only");
    continue_session(&world, &id, "/permission nope").exits(1).stderr.has("workspace-write");
    continue_session(&world, &id, "/permission workspace-write").ok();
    continue_session(&world, &id, "/etc is no command").ok();
    assert!(world.exists("a"));
    world
        .run(&["headless", "--session-id", &id, "--preset", "readonly", "go"])
        .exits(2)
        .stderr
        .has("`standard`");
}
