//! Stored sessions: their titles, searching them, deleting them, and what a fork keeps.

use serde_json::{Value, json};

use crate::support::*;

fn list(world: &World, words: &[&str]) -> Value {
    world.run(&[&["session", "list", "--json"], words].concat()).ok().json()
}

fn newest(world: &World) -> String {
    list(world, &[])[0]["id"].as_str().unwrap().to_owned()
}

fn listed(world: &World, id: &str) -> Value {
    list(world, &[]).as_array().unwrap().iter().find(|session| session["id"] == id).unwrap().clone()
}

fn fork(world: &World, id: &str) -> String {
    world.run(&["session", "fork", id]).ok().stdout.trim().to_owned()
}

#[test]
fn a_session_in_use_can_be_renamed_but_not_removed() {
    let world = World::new();
    world.model.steps([bash("echo $$ > pid; until [ -e gate ]; do sleep 0.02; done"), done()]);
    let running = world.spawn(&["headless", "Wait."]);
    world.pid("pid");
    let id = newest(&world);
    world.run(&["session", "rename", &id, " 等待 the\n", "gate"]).ok();
    world.run(&["session", "remove", &id]).fails().stderr.has("in use");
    world.file("gate", "");
    running.wait().ok();
    assert_eq!(listed(&world, &id)["title"], "等待 the gate");

    world.run(&["session", "rename", &id, &"long ".repeat(50)]).exits(2).stderr.has("200 characters");
    let copy = fork(&world, &id);
    world.run(&["session", "rename", &id, ""]).ok();
    assert_eq!([&listed(&world, &id)["title"], &listed(&world, &copy)["title"]], ["Wait.", "等待 the gate"]);

    let folder = format!("../dsh/qdsh/sessions/{id}");
    world.file(&format!("{folder}/agents/child.jsonl"), "");
    world.run(&["session", "remove", &id, "absent"]).exits(2).stderr.has("no session `absent`");
    assert!(world.exists(&folder));
    world.run(&["session", "remove", &id, &id]).ok();
    assert!(!world.exists(&folder));
    world.run(&["headless", "--session-id", &copy, "/permission"]).ok();
}

#[test]
fn a_fork_in_the_first_turn_has_that_turn_so_far() {
    let world = World::new();
    world.model.steps([bash("echo early"), bash("echo $$ > pid; sleep 30")]);
    let _running = world.spawn(&["headless", "First task."]);
    world.pid("pid");
    let id = newest(&world);
    let copy = fork(&world, &id);
    assert_eq!([&listed(&world, &copy)["title"], &listed(&world, &copy)["forkedFrom"]], ["First task.", &id]);
    assert_eq!(listed(&world, &id)["forkedFrom"], Value::Null);
    world.run(&["session", "list"]).ok().stdout.has("(fork) First task.");

    world.model.answers(|_| done());
    world.run(&["headless", "--session-id", &copy, "Go on."]).ok();
    world.model.requests().pop().unwrap().body.to_string().has("First task.").has("early").lacks("sleep 30");
}

#[test]
fn a_fork_keeps_permissions_that_were_lowered_in_the_turn_that_it_leaves_out() {
    let world = World::new();
    world.model.steps([done(), bash("echo $$ > pid; sleep 30")]);
    world.headless().ok();
    let (id, page) = (newest(&world), Page::start(&world));
    let act = format!("POST /api/sessions/{id}");
    page.call(&act, json!({ "send": "Second task." }));
    world.pid("pid");
    page.call(&act, json!({ "permission": "read-only" }));

    let copy = fork(&world, &id);
    world.model.steps([done(), write("a", "x"), done()]);
    world.run(&["headless", "--session-id", &copy, "Write."]).ok();
    world.results()[0].has("read-only");
    assert!(!world.exists("a"));
}

#[test]
fn a_search_finds_words_in_any_order_and_script() {
    let world = World::new();
    let reply = format!("{}The \"ÜBER\" cache is stale. {}", "Well. ".repeat(30), "So. ".repeat(60));
    world.model.steps([text(reply).reasoning("unsaid")]);
    world.run(&["headless", "Mend the parser\n请修复解析器的错误 in Ελλάδα"]).ok();
    world.model.answers(|_| status(400, "no"));
    let _ = world.run(&["headless", "/goal Tame the flaky parser"]);

    let titles = |words: &[&str]| -> Vec<Value> {
        list(&world, words).as_array().unwrap().iter().map(|session| session["title"].clone()).collect()
    };
    assert_eq!(titles(&["PARSER"]), ["Tame the flaky parser", "Mend the parser"]);
    for query in [
        "stale mend",
        "错误\u{3000}修复",
        "ΕΛΛΆΔΑ",
        "\"über\"",
        &format!("{}workspace cache", std::path::MAIN_SEPARATOR),
    ] {
        assert_eq!(titles(&[query]), ["Mend the parser"], "{query}");
    }
    for query in ["workspace", "flaky cache", "unsaid", "sandbox", "(.*"] {
        assert!(titles(&[query]).is_empty(), "{query}");
    }
    let found = list(&world, &["stale", "cache", "mend"]);
    let excerpt = found[0]["excerpt"].as_str().unwrap().has("The \"ÜBER\" cache is stale.");
    assert!(excerpt.starts_with('…') && excerpt.ends_with('…'), "{excerpt}");
    world.run(&["session", "list", "stale"]).ok().stdout.has("cache is stale");
}
