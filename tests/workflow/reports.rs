//! `workflow show`, `runs` and `remove`.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

const ID: &[&str] = &["--run-id", "r1"];

/// Children answer with their prompt in capitals, fail on "fail", and never answer "hang".
fn world() -> World {
    let world = World::new();
    world.model.answers(|request| match request.prompt() {
        "fail" => status(400, "out of cheese"),
        "hang" => done().silent(),
        prompt => text(prompt.to_uppercase()).usage(10, 30, 5),
    });
    world
}

fn report(world: &World) -> Value {
    world.run(&["workflow", "show", "r1", "--json"]).ok().json()
}

fn runs(world: &World) -> Value {
    world.run(&["workflow", "runs", "--json"]).ok().json()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn folder(report: &Value) -> PathBuf {
    Path::new(report["agents"][0]["transcript"].as_str().unwrap()).ancestors().nth(2).unwrap().to_owned()
}

#[test]
fn a_report_accounts_for_each_child() {
    let world = world();
    let script =
        "phase('Look'); log('hello'); return [await agent('a', { label: 'one' }), await agent('fail')]";
    world.workflow(script, ID).exits(3);
    let report = report(&world);
    let agents = &report["agents"];
    assert_eq!((&report["status"], &report["result"]), (&json!("partial"), &json!(["A", null])));
    assert_eq!(column(agents, "label"), json!(["one", "fail"]));
    assert_eq!(column(agents, "phase"), json!(["Look", "Look"]));
    assert_eq!(column(agents, "status"), json!(["completed", "failed"]));
    assert_eq!(column(agents, "answer"), json!(["A", null]));
    assert_eq!(column(&report["logs"], "text"), json!(["hello"]));
    assert_eq!(report["totals"]["tokens"], json!({ "input": 40, "cached": 30, "output": 5, "total": 45 }));
    let transcript = agents[1]["transcript"].as_str().unwrap();
    assert!(Path::new(transcript).exists());

    let shown = world.run(&["workflow", "show", "r1"]);
    for expected in ["out of cheese", transcript, "2 agents, 1 failed", "qdsh workflow resume r1"] {
        assert!(shown.ok().stdout.contains(expected), "{expected} is not in {}", shown.stdout);
    }
}

#[test]
fn earlier_children_are_listed_until_the_script_returns_without_them() {
    let world = world();
    world.workflow("await agent('a'); await agent('b'); throw Error('oops')", ID).exits(1);
    world.file("../flow.js", "await agent('b'); throw Error('again')");
    world.run(&["workflow", "resume", "r1"]).exits(1);
    assert_eq!(column(&report(&world)["agents"], "label"), json!(["a", "b"]));

    world.file("../flow.js", "await agent('c'); return agent('b')");
    world.run(&["workflow", "resume", "r1"]).ok();
    let report = report(&world);
    assert_eq!(column(&report["agents"], "answer"), json!(["C", "B"]));
    assert_eq!(column(&report["agents"], "replayed"), json!([false, true]));
    assert_eq!(column(&report["agents"], "attempt"), json!([3, 1]));
    assert_eq!(column(&report["attempts"], "status"), json!(["failed", "failed", "completed"]));
    assert_eq!(report["totals"]["tokens"]["total"], 3 * 45);
}

#[test]
fn a_live_run_is_running_and_stays_and_a_killed_one_is_interrupted() {
    let world = world();
    let script =
        world.file("flow.js", "return parallel(['a', 'hang', 'b'].map(prompt => () => agent(prompt)))");
    let run =
        world.spawn(&["workflow", "run", script.to_str().unwrap(), "--run-id", "r1", "--concurrency", "1"]);
    wait_until("the second child asks", || world.model.requests().len() == 2);
    assert_eq!(column(&report(&world)["agents"], "status"), json!(["completed", "running", "queued"]));
    assert_eq!(runs(&world)[0]["status"], "running");
    assert!(world.run(&["workflow", "remove", "r1"]).exits(1).stderr.contains("still running"));

    run.signal(Signal::KILL);
    let _ = run.wait();
    let report = report(&world);
    assert_eq!(column(&report["agents"], "status"), json!(["completed", "unfinished", "unfinished"]));
    assert_eq!([&report["status"], &runs(&world)[0]["status"]], ["interrupted"; 2]);
}

#[test]
fn runs_are_listed_newest_first_and_removed_by_id() {
    let world = world();
    assert_eq!(runs(&world), json!([]));
    world.workflow("return (await agent('a')).repeat(100000)", ID).ok();
    world.workflow("throw Error('oops')", &["--run-id", "r2"]).exits(1);
    let (listed, folder) = (runs(&world), folder(&report(&world)));
    assert_eq!(column(&listed, "id"), json!(["r2", "r1"]));
    assert_eq!(column(&listed, "status"), json!(["failed", "completed"]));
    assert!(listed[1]["bytes"].as_u64() > listed[0]["bytes"].as_u64());

    std::fs::write(folder.with_file_name("r2").join("journal.jsonl"), "rubbish\n").unwrap();
    let listing = world.run(&["workflow", "runs"]);
    listing.ok().stdout.has("r1");
    listing.stderr.has_path("r2/journal.jsonl:1");

    world.run(&["workflow", "remove", "r1", "absent"]).exits(2);
    assert!(folder.exists());
    world.run(&["workflow", "remove", "r1", "r2"]).ok();
    assert!(!folder.exists() && runs(&world) == json!([]));
}

#[test]
fn text_stays_text_in_the_page_and_the_terminal() {
    let world = world();
    world.workflow(r"return agent('</script><img src=x>', { label: '<!--\x1b[2J\n<script>' })", ID).ok();
    assert!(!world.run(&["workflow", "show", "r1"]).ok().stdout.contains('\x1b'));

    let shown = world.run(&["workflow", "show", "r1", "--html"]);
    let page = &shown.ok().stdout;
    let inside = |open: &str, close: &str| page.split_once(open).unwrap().1.split_once(close).unwrap().0;
    let data = inside(r#"id="report">"#, "<");
    assert_eq!(serde_json::from_str::<Value>(data).unwrap(), report(&world));
    let policy = inside("default-src 'none'", ">");
    for code in [inside(r#"<script type="module">"#, "</script>"), inside("<style>", "</style>")] {
        assert!(policy.contains(&BASE64_STANDARD.encode(Sha256::digest(code))));
    }
}
