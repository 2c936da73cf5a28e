//! Sessions and runs that earlier releases stored. Every later release must open them, so the fixtures never
//! change: a new format version gets a folder of its own.

use std::fs;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::*;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/stored");

/// A home with the fixtures of one version, whose workspace `/project` has moved to this world's.
fn restored(version: &str) -> World {
    let (world, folder) = (World::new(), format!("{STORED}/{version}"));
    let workspace = json!(canonical(world.path(""))).to_string();
    for file in WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let text =
            fs::read_to_string(file.path()).unwrap().replace("\"/project", workspace.trim_end_matches('"'));
        world.file(&format!("../dsh/qdsh/{}", file.path().strip_prefix(&folder).unwrap().display()), text);
    }
    world
}

#[test]
fn a_session_of_version_1_is_listed_shown_forked_and_continued() {
    let world = restored("v1");
    let listed = world.run(&["session", "list", "--json"]).ok().json();
    assert_eq!(listed[0]["title"], "What does the note say?");
    let id = listed[0]["id"].as_str().unwrap();
    world.run(&["session", "show", id]).ok().stdout.has("* read").has("| 1: Buy milk.");
    let fork = world.run(&["session", "fork", id]).ok().stdout.trim().to_owned();
    for id in [id, &fork] {
        world.run(&["headless", "--session-id", id, "And then?"]).ok();
        let request = world.model.requests().pop().unwrap();
        request.user_text().has("What does the note say?").has("And then?");
        request.last_result().has("1: Buy milk.");
        assert_eq!(request.messages("assistant")[1]["reasoning_content"], "It is short.");
    }
}

#[test]
fn a_run_of_version_1_is_shown_with_its_transcripts() {
    let world = restored("v1");
    world.run(&["workflow", "runs"]).ok().stdout.has("notes").has("partial");
    let report = world.run(&["workflow", "show", "notes", "--json"]).ok().json();
    assert_eq!(report["result"], json!({ "note": "Buy milk.", "count": { "words": 2 }, "summary": null }));
    assert_eq!(report["totals"]["tokens"]["total"], 330);
    assert!(report["totals"]["cost"].is_null() && report["agents"][0]["cost"].is_null());
    for (index, said) in ["| 1: Buy milk.", "structured_output", "not now"].into_iter().enumerate() {
        let transcript = report["agents"][index]["transcript"].as_str().unwrap();
        world.run(&["session", "show", transcript]).ok().stdout.has(said);
    }
}

/// One prompt holds a random number, so this pins the generator as well as the ids of calls.
#[test]
fn a_run_of_version_1_resumes_and_reruns_only_the_child_that_failed() {
    let world = restored("v1");
    let result = world.run(&["workflow", "resume", "notes"]).ok().json();
    assert_eq!(result, json!({ "note": "Buy milk.", "count": { "words": 2 }, "summary": "done" }));
    assert_eq!(world.model.count(), 1);
}

#[test]
fn runs_of_version_2_are_shown_with_their_cost_and_their_branch() {
    let world = restored("v2");
    world.run(&["workflow", "runs"]).ok().stdout.has("stopped").has("$0.00247");
    let shown = world.run(&["workflow", "show", "errands"]);
    shown.ok().stdout.has("4 agents, 1 failed, 1 unfinished, 1 item dropped by a throw");
    shown.stdout.has("$0.00247; the cache saved $0.000588").has("resume errands --max-cost 0.007");
    let report = world.run(&["workflow", "show", "eggs", "--json"]).ok().json();
    assert_eq!([&report["branch"]["landed"], &report["agents"][0]["added"]], [1, 1]);
    let transcript = report["agents"][0]["transcript"].as_str().unwrap();
    world.run(&["session", "show", transcript]).ok().stdout.has("Added.");
}

#[test]
fn a_run_of_version_2_counts_its_past_cost_and_goes_on_under_a_higher_limit() {
    let world = restored("v2");
    world.model.answers(|_| done().usage(3000, 0, 100));
    world
        .run(&["workflow", "resume", "errands", "--max-cost", "0.0025"])
        .exits(1)
        .stderr
        .has("past its $0.0025");
    let result = world.run(&["workflow", "resume", "errands", "--max-cost", "1"]).ok().json();
    assert_eq!(result, json!({ "words": "2", "note": "Buy milk.", "french": "done", "again": "done" }));
    // The child that failed starts again, and the one that was stopped goes on from its log.
    let requests = world.model.requests();
    assert_eq!(requests.iter().map(Request::step).collect::<Vec<_>>(), [0, 1]);
}

#[test]
fn a_compacted_session_of_version_1_goes_on_after_a_kill() {
    let world = restored("v1-killed");
    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    world.run(&["session", "show", &id]).ok().stdout.has("It is a shopping list.");
    world.run(&["headless", "--session-id", &id, "And then?"]).ok();
    let request = world.model.requests().pop().unwrap();
    request.user_text().has("The note lists groceries.").has("Order them.");
    let [begun, waiting] = &request.results()[..] else { panic!("{:?}", request.results()) };
    begun.has("may have taken effect");
    waiting.has("before this call began");
}

#[test]
fn a_run_of_version_1_goes_on_after_a_kill_and_can_be_resumed_again() {
    let world = restored("v1-killed");
    world.model.answers(|_| done());
    for _ in 0..2 {
        assert_eq!(world.run(&["workflow", "resume", "order"]).ok().json(), json!(["Milk.", "done"]));
    }
    assert_eq!(world.model.count(), 1);
}
