//! `qdsh session import`: what it reads, what a second import does, and logs that are damaged.

mod logs;

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use logs::{CREATED, Log, tool_call, words};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::support::*;

fn import(world: &World) -> Run {
    world.run(&["session", "import"])
}

fn list(world: &World, words: &[&str]) -> Vec<Value> {
    world.run(&[&["session", "list", "--json"], words].concat()).ok().json().as_array().unwrap().clone()
}

fn show(world: &World, id: &str) -> String {
    world.run(&["session", "show", id]).ok().stdout.clone()
}

/// Continues a session. The fake model refuses a history in which calls and results do not pair up.
fn go_on(world: &World, id: &str) -> Request {
    world.run(&["headless", "--session-id", id, "Go on here."]).ok();
    world.model.requests().pop().unwrap()
}

fn files(world: &World, folder: &str) -> Vec<(Vec<u8>, std::time::SystemTime)> {
    let entries = WalkDir::new(world.path(folder)).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (fs::read(file.path()).unwrap(), file.metadata().unwrap().modified().unwrap())).collect()
}

#[test]
fn every_version_is_listed_searched_shown_and_continued() {
    let world = World::new();
    for version in 0..=4 {
        let mut log = Log::new(&world, &format!("v{version}"), version);
        let first = log.ask("FIRST QUESTION");
        log.read("early", json!([words("EARLY RESULT")]));
        let last = log.answer("解析器修好了");
        log.event("session/title", json!({ "title": "The\nparser", "source": { "kind": "user" } }));
        log.ask("Second question");
        let long = log.read("late", json!([words("LONG RESULT")]));
        log.result("late", json!([words("pruned result")]));
        log.replacing(long, long);
        let source = match version {
            4 => json!({ "kind": "compact-checkpoint" }),
            _ => json!({ "kind": "plugin", "plugin": "compact" }),
        };
        log.user(source, json!([words("The summary")]));
        log.replacing(first, last);
        log.reply(json!([tool_call("begun"), tool_call("waiting")]));
        log.start_call("begun");
        let _ = if version % 2 == 0 { log.store(&world) } else { log.store_as(&world, "", log.text()) };
    }
    Log::new(&world, "blank", 4).store(&world);
    let originals = files(&world, "../dsh/sessions");
    import(&world).ok().stderr.has("5 imported, 1 empty");
    let found = list(&world, &["修好"]);
    assert_eq!(found.len(), 5);
    for session in found {
        assert_eq!(session["title"], "The parser");
        assert_eq!([&session["createdAt"], &session["updatedAt"]], [CREATED, CREATED + 2002]);
        let id = session["id"].as_str().unwrap();
        show(&world, id).has("> FIRST QUESTION").has("| LONG RESULT").has("summarised").lacks("STREAMED");
        let request = go_on(&world, id);
        request.user_text().has("The summary").has("Second question").has("Go on here.");
        let [pruned, begun, waiting] = &request.results()[..] else { panic!("{:?}", request.results()) };
        assert_eq!(pruned, "pruned result");
        begun.has("may have taken effect");
        waiting.has("before this call began");
        assert_eq!(request.body["model"], "deepseek-v4-flash");
        assert_ne!(request.body["max_tokens"], 4321);
        request.body.to_string().has("Look first.").lacks("FIRST").lacks("EARLY").lacks("OLD PROMPT");
    }
    let copies = files(&world, "../dsh/qdsh/sessions");
    let again = import(&world);
    again.ok().stderr.has("5 unchanged");
    assert_eq!(again.stdout, "");
    assert!(copies == files(&world, "../dsh/qdsh/sessions") && originals == files(&world, "../dsh/sessions"));
}

#[test]
fn a_later_import_follows_the_original_and_never_overwrites_what_was_added_here() {
    let world = World::new();
    let story = |version| Log::new(&world, "s", version).exchange("One?", "One.");
    let oldest = story(0).store(&world);
    import(&world).ok().stdout.has("imported s");
    story(3).store(&world);
    import(&world).ok().stderr.has("1 unchanged");

    world.run(&["session", "rename", "s", "Mine"]).ok();
    let mut grown = story(4).exchange("Two?", "Two.");
    grown.event("session/title", json!({ "title": "Theirs", "source": { "kind": "provider" } }));
    grown.store(&world);
    import(&world).ok().stdout.has("updated s");
    world.run(&["session", "import", oldest.to_str().unwrap()]).ok().stderr.has("1 unchanged");
    assert_eq!(list(&world, &["Two."])[0]["title"], "Mine");

    go_on(&world, "s");
    let grown = grown.exchange("Three?", "Three.");
    grown.store(&world);
    import(&world).ok().stdout.has("forked s-2");
    import(&world).ok().stderr.has("1 unchanged");
    grown.exchange("Four?", "Four.").store(&world);
    import(&world).ok().stdout.has("updated s-2");
    show(&world, "s").has("Go on here.").lacks("Three?");
    show(&world, "s-2").has("One?").has("Four.").lacks("Go on here.");
    assert_eq!(list(&world, &["Four."])[0]["forkedFrom"], "s");

    // Another session of the same id is no earlier copy.
    Log::new(&world, "s", 4).header("createdAt", 5).exchange("Other?", "Other.").store(&world);
    import(&world).ok().stdout.has("imported s-3");
    assert_eq!(list(&world, &[]).len(), 3);
}

#[test]
fn subagents_go_with_their_parent_and_keep_their_limits() {
    let world = World::new();
    let parent = Log::new(&world, "parent", 4).exchange("Delegate.", "Delegated.");
    parent.store(&world);
    parent.clone().header("id", "../a fork").header("parentSession", "parent").store(&world);
    let mut child = Log::new(&world, "child", 2).subagent_of("parent");
    let filter = json!({ "deny": ["write"] });
    let descriptor = json!({ "version": 3, "mode": "continuable", "provider": "spawn", "label": "scout", "toolFilter": filter });
    child.event("subagent/descriptor", descriptor);
    let child = child.exchange("Scout ahead.", "All clear.").store(&world);
    Log::new(&world, "grandchild", 0).subagent_of("child").exchange("Deeper.", "Deep.").store(&world);
    Log::new(&world, "orphan", 4).subagent_of("gone").exchange("Alone.", "Yes.").store(&world);

    let run = import(&world);
    run.ok().stdout.has("imported grandchild, a subagent of child").has("imported a-fork-");
    run.stderr.has("without its parent");
    world.run(&["session", "import", child.to_str().unwrap()]).ok().stderr.has("1 unchanged");
    let mut sources: Vec<_> = list(&world, &[]).iter().map(|it| it["forkedFrom"].to_string()).collect();
    sources.sort();
    assert_eq!(sources, [r#""gone""#, r#""parent""#, "null"]);
    show(&world, "../dsh/qdsh/sessions/parent/agents/grandchild.jsonl").has("Deep.");

    world.model.answers(|request| match request.user_text().contains("Delegate.") && request.step() == 1 {
        true => call("send_message", json!({ "agent_id": "child", "message": "Look again." })),
        false => done(),
    });
    go_on(&world, "parent");
    let requests = world.model.requests();
    requests[0].user_text().lacks("had not answered");
    let asked = requests.iter().find(|request| request.user_text().contains("Scout ahead.")).unwrap();
    asked.user_text().has("Look again.");
    assert!(asked.tool_names().contains(&"read") && !asked.tool_names().contains(&"write"));
}

#[test]
fn attachments_settings_and_waiting_input_come_along() {
    let (world, gif) = (World::new(), b"GIF89a\x03\0\x02\0\0\0\0;");
    let digest = hex::encode(Sha256::digest(gif));
    let stored = world.file(&format!("../dsh/attachments/v1/objects/{}/{digest}", &digest[..2]), gif);
    world.file(&format!("../dsh/attachments/v1/files/{}/{digest}/plan.pdf", &digest[..2]), gif);
    let attached = |kind: &str, digest: &str, name: &str| json!({ "type": kind, "attachment": { "attachmentId": format!("sha256:{digest}"), "name": name } });
    let mut log = Log::new(&world, "s", 4).header("agentPreset", "minimal");
    log.event("agent-preset/selected", json!({ "agentPreset": "standard" }));
    log.event("sandbox/mode", json!({ "mode": "danger-full-access" }));
    log.event("approval/standing", json!({ "session": "s", "patterns": ["*"] }));
    log.event("acme/state", json!({ "count": 7 }));
    log.ask("Look. HALF");
    let lost = attached("image", &"0".repeat(64), "lost.png");
    log.read(
        "look",
        json!([attached("image", &digest, "a.gif"), attached("file", &digest, "plan.pdf"), lost]),
    );
    log.answer("Seen.");
    log.event("model/selection", json!({ "provider": "deepseek-official", "model": "deepseek-flash" }));
    let waiting = json!({ "id": "w", "source": { "kind": "user" }, "content": [words("Still waiting")] });
    log.event("agent/inbox/spliced", json!({ "target": "next-turn", "start": 0, "inserted": [waiting] }));
    // JavaScript can store half of a character.
    let text = log.text().replace("HALF", r"\ud83d \ud83d\ude00 \\ud83d").replace('\n', "\r\n\r\n");
    log.store_as(&world, "", format!("\u{feff}{}", text.trim_end()));

    import(&world).ok().stderr.has(r#"the image "lost.png" is left out"#).lacks("incomplete");
    let copy = world.session_log();
    assert_eq!(
        [&copy[0]["agentPreset"], &copy[0]["permissions"]["sandbox"]],
        ["standard", "danger-full-access"]
    );
    json!(copy).to_string().has("acme/state").has("Still waiting").lacks("approval/standing");
    fs::remove_file(stored).unwrap();
    let request = go_on(&world, "s");
    assert_eq!(request.body["model"], "deepseek-flash");
    request.user_text().has("\u{fffd} 😀 \\ud83d");
    request.body.to_string().has(&BASE64_STANDARD.encode(gif)).has("plan.pdf").lacks("Still waiting");
}

#[test]
fn a_damaged_log_is_named_and_the_others_are_imported() {
    let world = World::new();
    import(&world).ok().stderr.has("no sessions");
    world.run(&["session", "import", "absent"]).exits(2).stderr.has("absent");
    world.run(&["session", "import", "."]).exits(2).stderr.has("no logs of dsh");

    let log = |id: &str| Log::new(&world, id, 4).exchange("One?", "One.").exchange("Two?", "Two.");
    log("sound").store(&world);
    let torn = log("torn").frames().concat();
    log("torn").store_as(&world, ".zstd", &torn[..torn.len() - 9]);
    log("early").store_as(&world, ".zstd", log("early").frames()[..2].concat().split_last().unwrap().1);
    log("cut").store_as(&world, "", log("cut").text() + r#"{"type":"turn/st"#);
    let mut frames = log("flipped").frames();
    *frames[2].last_mut().unwrap() ^= 1;
    log("flipped").store_as(&world, ".zstd", frames.concat());
    log("garbled").store_as(&world, "", log("garbled").text().replacen(r#""seq":3,"#, r#""seq":3"#, 1));
    let mut gap = log("gap");
    gap.lines.remove(6);
    gap.store(&world);
    Log::new(&world, "newer", 5).store(&world);
    log("void").store_as(&world, "", "");

    let run = world.run(&["session", "import", "--json"]);
    run.exits(1).stderr.has("3 imported, 1 empty, 5 failed").has("last write is incomplete").has("version 5");
    for place in
        ["flipped/session.v4.jsonl.zstd:5:", "garbled/session.v4.jsonl:5:", "gap/session.v4.jsonl.zstd:7:"]
    {
        run.stderr.has_path(place);
    }
    run.stderr.has_path("void/session.v4.jsonl:1:").has_path("early/session.v4.jsonl.zstd: its last write");
    let reports = run.json();
    assert_eq!(reports.as_array().unwrap().iter().filter(|it| it["outcome"] == "failed").count(), 5);
    assert_eq!(list(&world, &[]).len(), 3);
    go_on(&world, "torn").user_text().has("Two?");
    // The log does not say what was allowed.
    world.text("../dsh/qdsh/sessions/sound/session.jsonl").has(r#""sandbox":"read-only""#);
}

#[test]
fn the_session_tools_search_a_copy_and_its_subagents() {
    let tools = "- insert: [{ id: tool-session-query, name: '@deepseek-ai/dsh-tool-session-query' }]\n";
    let world = World::new().patch(tools);
    let mut parent = Log::new(&world, "elder", 4);
    let first = parent.ask("Where is the kettle?");
    let last = parent.answer("On the stove.");
    parent.user(json!({ "kind": "compact-checkpoint" }), json!([words("The summary")]));
    parent.replacing(first, last);
    parent.store(&world);
    Log::new(&world, "scout", 0).subagent_of("elder").exchange("Look.", "No 茶壶 here.").store(&world);
    import(&world).ok();

    let search = |query: &str, surface: &str| {
        call("session_search", json!({ "query": query, "event_surfaces": [surface] }))
    };
    let [shadowed, current, child] =
        world.calls([search("KETTLE", "shadowed"), search("kettle", "current"), search("茶壶", "current")]);
    shadowed.has("elder").has("Where is the kettle?");
    current.lacks("elder");
    child.has("scout").has("No 茶壶 here.");
}
