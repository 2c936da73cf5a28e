//! The tools with which a model searches and reads sessions.

use serde_json::{Value, json};

use crate::support::*;

const TOOLS: &str = "- insert: [{ id: tool-session-query, name: '@deepseek-ai/dsh-tool-session-query' }]\n";

fn search(query: &str) -> Reply {
    call("session_search", json!({ "query": query }))
}

fn about(tool: &str, session: &str) -> Reply {
    call(tool, json!({ "session_id": session }))
}

fn said(text: &str) -> Value {
    let data = json!({ "role": "user", "content": [{ "type": "text", "text": text }], "source": { "kind": "user" } });
    json!({ "type": "user/message", "data": data })
}

/// A world with the tools, and the header of a session in its workspace.
fn with_header(patch: &str) -> (World, Value) {
    let world = World::new().patch(patch);
    world.turn([done()]).ok();
    let header = world.session_log().swap_remove(0);
    (world, header)
}

/// Writes a log whose header is `base` with `changes`. Event `n` happens `n` seconds after 1970.
fn store(world: &World, base: &Value, id: &str, changes: Value, events: &[Value]) -> String {
    let mut lines = vec![base.clone()];
    lines[0]["id"] = id.into();
    lines[0].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    for (seq, event) in events.iter().enumerate() {
        let mut event = event.clone();
        (event["seq"], event["time"]) = (seq.into(), (seq * 1000).into());
        lines.push(event);
    }
    let path = format!("../dsh/qdsh/sessions/{id}/session.jsonl");
    world.file(&path, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    path
}

#[test]
fn earlier_work_is_found_in_any_script_case_and_spelling() {
    let world = World::new().patch(TOOLS);
    let escaped = r#"{"file_path": "a.txt", "content": "\u8336\u53F6 \u00c9cole \ud83c\udf75 in D:\\new\\table\nlast"}"#;
    world
        .model
        .steps([call("write", json!(escaped)), text("ПРИВЕТ, \"kettle\" is on.").reasoning("unspoken")]);
    world.run(&["headless", "请修复登录页面的错误"]).ok();
    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();

    let [chinese, cased, arguments, path, reasoning, apart, own, events] = world.calls([
        search("登录"),
        search("\"KETTLE\" привет"),
        search("茶叶 éCOLE 🍵").with("event_types", json!(["tool/call"])),
        search(r"d:\new\table last"),
        search("unspoken"),
        search("登录 kettle"),
        call("session_event_search", json!({ "query": "unspoken", "event_types": ["tool/call"] })),
        about("session_event_search", &id).with("query", "修复"),
    ]);
    chinese.has("sessions: 1").has(&format!("{id} | 请修复登录页面的错误")).has("user/message | current");
    cased.has("ПРИВЕТ, \"kettle\" is on.");
    arguments.has("tool/call | log-only").has("茶叶 École");
    path.has(r"D:\new\table last");
    reasoning.has("No sessions match");
    apart.has("No sessions match");
    own.has("events: 1").has("session_search").has("live, persisted");
    events.has("events: 1").has("请修复登录页面的错误");
}

#[test]
fn results_are_ranked_filtered_and_capped() {
    let (world, header) = with_header(&TOOLS.replace(" }]", ", config: { maxSearchResults: 3 } }]"));
    let long = format!("{} green tea {}", "before ".repeat(99), "after ".repeat(99));
    store(
        &world,
        &header,
        "twice",
        json!({ "createdAt": 5000 }),
        &[said("A"), said("green tea, green\n tea")],
    );
    store(&world, &header, "short", json!({ "forkedFrom": "twice" }), &[said("Green tea")]);
    store(&world, &header, "long", json!({}), &[said("B"), said("C"), said(&long)]);
    store(&world, &header, "apart", json!({}), &[said("tea, green")]);
    let tea = |name: &str, value: Value| search("green tea").with(name, value);
    let [all, created, forks, roots, late, live, zoneless, empty, reversed, blank, huge] = world.calls([
        search("green tea"),
        tea("created_at_to", json!("1970-01-01T08:00:05+08:00")),
        tea("parent_session_ids", json!(["twice"])),
        tea("include_root_sessions", json!(true)).with("session_ids", json!(["short", "apart"])),
        tea("event_time_from", json!("1970-01-01T00:00:01.0001Z")),
        tea("availability", json!(["live"])),
        tea("created_at_from", json!("2026-01-01T00:00:00")),
        tea("event_types", json!([])),
        tea("event_seq_from", json!(2)).with("event_seq_to", 1),
        search(" "),
        search(&"x".repeat(1001)),
    ]);
    all.has("sessions: 4. These are the best 3")
        .has("1. twice")
        .has("2. short")
        .has("3. long")
        .lacks("apart");
    all.has("before green tea after").has("…").lacks(&"after ".repeat(40));
    for (result, only) in [(created, "twice"), (forks, "short"), (roots, "apart"), (late, "long")] {
        result.has("sessions: 1,").has(&format!("1. {only}"));
    }
    live.has("No sessions match");
    zoneless.reports_error().has("created_at_from").has("offset");
    empty.reports_error().has("event_types is empty");
    reversed.reports_error().has("event_seq_from is after");
    blank.reports_error().has("one word");
    huge.reports_error().has("1000 characters");
}

#[test]
fn other_workspaces_stay_hidden() {
    let (world, header) = with_header(TOOLS);
    let elsewhere = world.path("below");
    for (id, changes) in [
        ("hidden-top", json!({ "cwd": elsewhere })),
        ("mine", json!({ "forkedFrom": "hidden-top" })),
        ("hidden-fork", json!({ "forkedFrom": "mine", "cwd": elsewhere })),
        ("beyond", json!({ "forkedFrom": "hidden-fork" })),
    ] {
        store(&world, &header, id, changes, &[said("tea")]);
    }
    let [found, by_parent, trace, refusals @ ..] = world.calls([
        search("tea"),
        search("tea").with("parent_session_ids", json!(["hidden-top"])),
        about("session_trace", "mine"),
        about("session_trace", "hidden-top"),
        about("session_event_search", "hidden-top").with("query", "tea"),
        about("session_event_trace", "hidden-top").with("seq", 0),
        about("session_event_read", "hidden-top").with("seq", 0),
        about("session_event_read", "missing").with("seq", 0),
        about("session_event_read", "../sessions/mine").with("seq", 0),
    ]);
    found.has("sessions: 2,").has("parent [outside workspace]").lacks("hidden");
    by_parent.has("No sessions match");
    trace
        .has("[outside workspace boundary]")
        .has("[outside workspace subtree]")
        .lacks("hidden")
        .lacks("beyond");
    for refusal in refusals {
        refusal.reports_error().has("this workspace has no session");
    }
}

#[test]
fn subagents_calls_and_replacements_are_traced() {
    let world = World::new().patch(TOOLS);
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("Delegate.", 0) => call(
            "subagent",
            json!({ "description": "Brew", "prompt": "Steep the oolong.", "run_in_background": false }),
        ),
        _ => done(),
    });
    world.run(&["headless", "Delegate."]).ok();
    let log = world.session_log();
    let id = log[0]["id"].as_str().unwrap();
    let [called, answered] = ["tool/call", "tool/result"]
        .map(|kind| log.iter().find(|line| line["type"] == kind).unwrap()["seq"].clone());
    let replacing = |text: &str, start: u64, end: u64| {
        let mut event = said(text);
        event["replaces"] = json!({ "start": start, "end": end });
        event
    };
    let events = [said("old tea"), said("milk"), replacing("summary", 0, 1), replacing("new tea", 2, 2)];
    store(&world, &log[0], "summarised", json!({}), &events);

    let event = |tool: &str, seq: u64| about(tool, "summarised").with("seq", seq);
    let [child, trace, result, chain, middle, shadowed, current, read, past, wide] = world.calls([
        search("oolong").with("parent_session_ids", json!([id])),
        about("session_trace", id),
        about("session_event_trace", id).with("seq", answered),
        event("session_event_trace", 0),
        event("session_event_trace", 2),
        search("old tea"),
        about("session_event_search", "summarised").with("query", "tea").with("surfaces", json!(["current"])),
        event("session_event_read", 1).with("before", 5).with("after", 1),
        event("session_event_read", 4),
        event("session_event_read", 1).with("after", 51),
    ]);
    child.has("sessions: 1,").has(&format!("parent {id}"));
    trace.has("nearest first: none").has("| Steep the oolong. |");
    result.has(&format!("Made from: {called}\n"));
    chain.has("shadowed").has("in turn: 2, 3\n").has("Source of: 2");
    middle.has("Replaces: 0, 1\n");
    shadowed.has("seq 0 | user/message | shadowed");
    current.has("events: 1,").has("new tea");
    read.has(r#""text": "milk""#).has("\n  old tea").has("\n  summary").lacks("new tea");
    past.reports_error().has("no event 4");
    wide.reports_error().has("at most 50");
}

#[test]
fn a_damaged_log_is_named_and_costs_no_other_results() {
    let (world, header) = with_header(TOOLS);
    let rewrite = |id: &str, change: fn(String) -> String| {
        let path = store(&world, &header, id, json!({}), &[said("green tea 茶"), said("more tea")]);
        world.file(&path, change(world.text(&path)));
        (world.text(&path), path)
    };
    let logs = [
        rewrite("resaved", |log| {
            format!("\u{feff}{}", log.replace('\n', "\r\n\r\n").replace('茶', r"\u8336"))
        }),
        rewrite("torn", |log| log + r#"{"type":"user/message","tea"#),
        rewrite("broken", |log| log.replace("more tea\"", "more tea")),
        rewrite("headless", |log| format!("nonsense\n{log}")),
    ];
    let read = about("session_event_read", "broken").with("seq", 0);
    let run = world.turn([search("茶"), search("tea"), read, done()]);
    run.ok().stderr.has_path("broken/session.jsonl:3").has_path("headless/session.jsonl:1").lacks("torn");
    let results = world.results();
    results[0].has("sessions: 3,");
    results[1].has("sessions: 3,").has("results may be missing");
    results[2].reports_error().has("damaged");
    logs.iter().for_each(|(text, path)| assert_eq!(&world.text(path), text));
}

#[test]
fn the_tools_are_off_until_enabled_and_dsh_s_rows_set_their_limits() {
    let world = World::new();
    world.turn([done()]).ok();
    assert!(!world.model.requests()[0].tool_names().contains(&"session_search"));

    let world = world
        .patch("- id: session-query-sqlite\n  config: { path: ':memory:', openAt: never }\n")
        .patch(TOOLS);
    let [refused, trace] = world.calls([search("task"), call("session_trace", json!({}))]);
    refused.reports_error().has("openAt: never");
    trace.has("Do the task.");

    let world = world.patch("- id: session-query-sqlite\n  config: { path: index.db, snippetChars: 5 }\n");
    world.turn([search("do the task"), done()]).ok().stderr.has("does not use index.db");
    world.results()[0].has("\n   Do t…");
}

#[test]
fn dsh_s_bundle_adds_the_tools_with_a_back_end_of_their_own() {
    let world = World::new().patch("- id: session-query-sqlite\n  config: { openAt: never }\n");
    let bundles =
        ["base", "headless", "experimental-session-search"].map(|name| format!("@deepseek-ai/dsh-{name}"));
    world.file(
        "../dsh/profiles/mine/package.json",
        json!({ "dsh": { "profile": { "bundles": bundles } } }).to_string(),
    );
    world.model.steps([search("tea"), echo()]);
    let run = world.run(&["headless", "--profile", "mine", "Go"]);
    run.ok().stdout.has("No sessions match");
    run.stderr.lacks("warning");
}
