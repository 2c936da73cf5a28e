//! The routes that follow and resume workflow runs.

use std::io::{BufRead, Write};

use serde_json::{Value, json};

use crate::support::*;

const JOURNAL: &str = "../dsh/qdsh/runs/r/journal.jsonl";

/// The lines of the stream that the page reads.
fn follow(page: &Page) -> impl Iterator<Item = Value> + use<> {
    let headers = format!("host: {}\r\nauthorization: Bearer {}", page.host, page.token);
    let (_, body) = page.raw("GET /api/runs/r/stream?merge=true", &headers, "");
    body.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap())
}

fn report(world: &World) -> Value {
    world.run(&["workflow", "show", "r", "--json"]).ok().json()
}

fn commit_all(world: &World) {
    for line in ["init -b main", "add .", "commit -m base"] {
        world.git(line);
    }
}

fn start(world: &World, script: &str, flags: &[&str]) -> Running {
    world.file("flow.js", script);
    let running = world.spawn(&[&["workflow", "run", "flow.js", "--run-id", "r"], flags].concat());
    wait_until("a child has asked", || world.model.count() > 0);
    running
}

#[test]
fn a_live_run_sends_and_reads_only_what_is_new() {
    let world = World::new();
    world.file("a.txt", "a\n");
    commit_all(&world);
    let gate = world.path("gate");
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("first", 0) => write("first.txt", "1\n"),
        ("second", 0) => {
            wait_until("the page follows", || gate.exists());
            write("second.txt", "2\n")
        }
        ("last", _) => done().silent(),
        _ => done(),
    });
    let script =
        "log('EARLY'); await agent('first'); await agent('second'); log('LATE'); await agent('last')";
    let _running = start(&world, script, &["--branch", "out", "--args", r#"{"many":"ARGUMENTS"}"#]);
    wait_until("the second child asks", || world.model.count() == 3);
    let page = Page::start(&world);
    let mut lines = follow(&page);
    let first = lines.next().unwrap();
    let old_commit = first["changed"][0][1]["commit"].as_str().unwrap();
    first["report"].to_string().has("EARLY").has("ARGUMENTS").has(old_commit);
    let listed = || page.get("/api/runs?sizes=false")["runs"][0].take();
    assert_eq!(listed()["status"], "running");

    // Reading this line again would fail.
    let text = world.text(JOURNAL).replacen(r#"{"type":"asked""#, r#"#"type":"asked""#, 1);
    std::fs::File::options()
        .write(true)
        .open(world.path(JOURNAL))
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    world.file("gate", "");
    let mut updates = Vec::new();
    while !json!(updates).to_string().contains(r#""prompt":"last""#) {
        updates.push(lines.next().unwrap());
    }
    json!(updates).to_string().has("LATE").lacks("EARLY").lacks("ARGUMENTS").lacks(r#""label":"first""#);
    let batches: Vec<_> =
        updates.iter().flat_map(|update| update["queue"]["batches"].as_array().unwrap()).collect();
    assert_eq!((batches.len(), &batches[0]["tip"]), (1, &json!(old_commit)));
    assert_eq!(
        listed()["cost"],
        updates.iter().rev().find_map(|update| update["progress"].get("totals")).unwrap()["cost"]
    );
}

#[test]
fn a_follower_waits_for_the_rest_of_a_line_and_is_told_of_a_removal() {
    let world = World::new();
    world.workflow("log('one'); return agent('a')", &["--run-id", "r"]).ok();
    let mut journal = std::fs::File::options().append(true).open(world.path(JOURNAL)).unwrap();
    journal.write_all(br#"{"type":"log","at":1,"#).unwrap();
    let page = Page::start(&world);
    let mut lines = follow(&page);
    assert_eq!(lines.next().unwrap()["report"]["status"], "completed");
    journal.write_all(b"\"text\":\"two\"}\n").unwrap();
    assert_eq!(lines.next().unwrap()["logs"], json!([{ "at": 1, "text": "two" }]));
    world.run(&["workflow", "remove", "r"]).ok();
    lines.find_map(|line| line["closed"].as_str().map(str::to_owned)).unwrap().has("has been removed");
}

#[test]
fn a_report_of_children_at_work_has_their_time_tokens_and_retries() {
    let world = World::new();
    world.model.steps([bash("true").usage(700, 0, 7), status(429, "slow down").retry_after(50)]);
    let _running = start(&world, "return agent('a')", &[]);
    wait_until("it waits", || report(&world)["agents"][0]["retries"] == 1);
    let seen = report(&world);
    let (agent, time) = (&seen["agents"][0], seen["totals"]["durationMs"].as_u64());
    assert_eq!((&agent["status"], &agent["tokens"]["total"]), (&json!("running"), &json!(707)));
    agent["retry"]["cause"].as_str().unwrap().has("slow down");
    wait_until("the clock has moved on", || report(&world)["totals"]["durationMs"].as_u64() > time);
}

#[test]
fn a_run_at_a_limit_needs_a_higher_one_and_two_requests_resume_it_once() {
    let world = World::new();
    world
        .workflow("return [await agent('a'), await agent('b')]", &["--run-id", "r", "--max-agents", "1"])
        .exits(1);
    let page = Page::start(&world);
    assert_eq!(page.get("/api/runs/r/resume")["willRun"][0]["reason"], "notStarted");
    page.try_call("POST /api/runs/r/resume", json!({})).unwrap_err().has("--max-agents 2");

    world.model.answers(|_| done().silent());
    let resume = |limit: u32| page.try_call("POST /api/runs/r/resume", json!({ "maxAgents": limit }));
    std::thread::scope(|scope| {
        scope.spawn(|| resume(2).unwrap());
        resume(2).unwrap();
    });
    resume(2).unwrap();
    resume(3).unwrap_err().has("still going on");
    let seen = report(&world);
    assert_eq!((&seen["status"], seen["attempts"].as_array().unwrap().len()), (&json!("running"), 2));
    page.call("POST /api/runs/r/stop", Value::Null);
    page.until("/api/runs/r", |line| line["report"]["status"] == "interrupted");
}

#[test]
fn a_run_can_be_stopped_while_it_checks_its_branch() {
    let world = World::new();
    world.file("flow.js", "return agent('a')");
    commit_all(&world);
    let running = world.spawn(&[
        "workflow",
        "run",
        "flow.js",
        "--run-id",
        "r",
        "--branch",
        "out",
        "--check",
        "sleep 600",
    ]);
    wait_until("it has begun", || world.exists(JOURNAL) && world.text(JOURNAL).contains("sleep 600"));
    Page::start(&world).call("POST /api/runs/r/stop", Value::Null);
    running.wait().exits(130);
}

#[test]
fn a_server_whose_binary_was_replaced_resumes_a_run_and_ends_it_cleanly() {
    let world = World::new();
    world.model.answers(|_| status(400, "no luck"));
    world.workflow("return agent('a')", &["--run-id", "r"]).exits(3);
    let program = world.path("../qdsh");
    std::fs::hard_link(env!("CARGO_BIN_EXE_qdsh"), &program).unwrap();
    let page = Page::start_from(&world, &program);
    if cfg!(target_os = "linux") {
        std::fs::remove_file(&program).unwrap();
    }
    world.model.answers(|_| done().silent());
    page.call("POST /api/runs/r/resume", json!({}));
    wait_until("the child asks again", || world.model.count() == 2);
    page.end();
    world.text(JOURNAL).lines().next_back().unwrap().has(r#""type":"ended""#).has("interrupted");
}

#[test]
fn a_run_that_a_session_started_ends_cleanly_with_the_server() {
    let world = World::new();
    let flow =
        json!({ "meta": { "name": "slow", "description": "Waits" }, "script": "return agent('child')" });
    world.model.answers(move |request| {
        if request.prompt() == "child" { done().silent() } else { call("workflow", flow.clone()) }
    });
    let page = Page::start(&world);
    page.call("POST /api/sessions", json!({ "text": "Go." }));
    wait_until("the child asks", || world.model.count() == 2);
    let id = page.get("/api/runs")["runs"][0]["id"].take();
    page.end();
    let journal = world.text(&format!("../dsh/qdsh/runs/{}/journal.jsonl", id.as_str().unwrap()));
    journal.lines().next_back().unwrap().has(r#""type":"ended""#).has("interrupted");
}
