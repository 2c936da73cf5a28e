//! Sessions and runs that earlier releases stored. Every later release must open them, so the fixtures never
//! change: a new format version gets a folder of its own.

use std::fs;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::*;

const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/stored/v1");

/// A home with the fixtures, whose workspace `/project` has moved to this world's.
fn restored() -> World {
    let world = World::new();
    let workspace = json!(world.path("").canonicalize().unwrap()).to_string();
    for file in WalkDir::new(V1).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let text =
            fs::read_to_string(file.path()).unwrap().replace("\"/project", workspace.trim_end_matches('"'));
        world.file(&format!("../dsh/qdsh/{}", file.path().strip_prefix(V1).unwrap().display()), text);
    }
    world
}

#[test]
fn a_session_of_version_1_is_listed_shown_forked_and_continued() {
    let world = restored();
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
    let world = restored();
    world.run(&["workflow", "runs"]).ok().stdout.has("notes").has("partial");
    let report = world.run(&["workflow", "show", "notes", "--json"]).ok().json();
    assert_eq!(report["result"], json!({ "note": "Buy milk.", "count": { "words": 2 }, "summary": null }));
    assert_eq!(report["totals"]["tokens"]["total"], 330);
    for (index, said) in ["| 1: Buy milk.", "structured_output", "not now"].into_iter().enumerate() {
        let transcript = report["agents"][index]["transcript"].as_str().unwrap();
        world.run(&["session", "show", transcript]).ok().stdout.has(said);
    }
}

/// One prompt holds a random number, so this pins the generator as well as the ids of calls.
#[test]
fn a_run_of_version_1_resumes_and_reruns_only_the_child_that_failed() {
    let world = restored();
    let result = world.run(&["workflow", "resume", "notes"]).ok().json();
    assert_eq!(result, json!({ "note": "Buy milk.", "count": { "words": 2 }, "summary": "done" }));
    assert_eq!(world.model.count(), 1);
}
