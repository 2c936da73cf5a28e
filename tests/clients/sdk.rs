//! dsh's JSON-RPC protocol.

use serde_json::{Value, json};

use super::{PIXEL, text_content};
use crate::support::*;

fn setup(world: &World, more: Value) -> Value {
    let mut setup =
        json!({ "cwd": world.path(""), "provider": "deepseek-official", "model": "deepseek-v4-flash" });
    setup.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    setup
}

fn start(world: &World, more: Value) -> Peer {
    let mut peer = Peer::start(world, &["--profile", "sdk"]);
    peer.call("initialize", setup(world, more));
    peer
}

fn prompt(content: Value) -> Value {
    json!({ "sessionId": "one", "contentBlocks": content })
}

fn session_params() -> Value {
    json!({ "sessionId": "one" })
}

pub fn start_turn(world: &World) -> Peer {
    let mut peer = start(world, json!({}));
    peer.begin("session/prompt", prompt(text_content("Go.")));
    peer
}

fn run(peer: &mut Peer, content: Value) -> Value {
    let queued = peer.call("session/prompt", prompt(content));
    peer.call("session/wait", session_params());
    queued
}

fn notified<'a>(peer: &'a Peer, method: &str) -> Vec<&'a Value> {
    peer.seen.iter().filter(|message| message["method"] == method).map(|message| &message["params"]).collect()
}

pub fn delegation() -> Reply {
    call("subagent", json!({ "description": "Help", "prompt": "child", "run_in_background": false }))
}

#[test]
fn a_prompt_is_acknowledged_and_its_events_stream_until_the_session_is_idle() {
    let world = World::new();
    let mut peer = start(&world, json!({ "maxTokens": 321, "reasoningEffort": "max" }));
    let image = json!({ "type": "image", "mimeType": "image/png", "data": PIXEL });
    let queued = run(&mut peer, json!([{ "type": "text", "text": "/help 你好" }, image]));
    let events: Vec<_> = notified(&peer, "session.event").iter().map(|sent| sent["event"].clone()).collect();
    let (receipts, logged): (Vec<_>, Vec<_>) =
        events.iter().partition(|event| event["type"] == "agent/inbox/spliced");
    assert_eq!(receipts[0]["data"]["inserted"][0]["id"], queued["messageId"]);
    assert_eq!(receipts[0]["data"]["inserted"][0]["content"][1]["attachment"]["width"], 1);
    let key = |event: &Value| (event["seq"].clone(), event["type"].clone());
    assert_eq!(
        Vec::from_iter(logged.into_iter().map(key)),
        Vec::from_iter(world.session_log()[1..].iter().map(key))
    );
    assert_eq!(
        Vec::from_iter(notified(&peer, "session.status").iter().map(|sent| &sent["status"])),
        ["running", "idle"]
    );
    let request = &world.model.requests()[0];
    request.user_text().has("/help 你好");
    request.body.to_string().has(r#""max_tokens":321"#).has(r#""max""#);
    assert_eq!(peer.call("shutdown", Value::Null), json!({}));
    peer.leave();
}

#[test]
fn children_are_announced_and_their_events_follow() {
    let script =
        json!({ "meta": { "name": "w", "description": "d" }, "script": "return await agent('child')" });
    for delegate in [delegation(), call("workflow", script)] {
        let world = World::new();
        world.model.answers(move |request| match (request.prompt(), request.step()) {
            ("child", _) => text("from the child"),
            (_, 0) => delegate.clone(),
            _ => done(),
        });
        let mut peer = start(&world, json!({}));
        run(&mut peer, text_content("Go."));
        world.results()[0].has("from the child");
        let [started] = notified(&peer, "subagent.started")[..] else { panic!("{:#?}", peer.seen) };
        let [finished] = notified(&peer, "subagent.finished")[..] else { panic!("{:#?}", peer.seen) };
        let child = &started["childSessionId"];
        assert_eq!([&started["parentSessionId"], &finished["status"]], ["one", "ok"]);
        assert_eq!(
            [&finished["childSessionId"], &finished["lastAssistantMessage"]],
            [child, &text_content("from the child")]
        );
        let first = peer
            .seen
            .iter()
            .find(|message| message["params"]["sessionId"] == *child || message["params"] == *started);
        assert_eq!(first.unwrap()["method"], "subagent.started");
        assert!(notified(&peer, "session.event").iter().any(|sent| sent["sessionId"] == *child));
    }
}

#[test]
fn a_session_has_one_owner_and_resumes_in_its_workspace() {
    let world = World::new();
    world.file("elsewhere/x", "");
    let (mut first, mut second) = (start(&world, json!({})), start(&world, json!({ "cwd": "elsewhere" })));
    second.refused("session/resume", session_params()).has("there is no session");
    run(&mut first, text_content("FIRST"));
    first.refused("session/resume", session_params()).has("open already");
    second.refused("session/resume", session_params()).has("in use");
    first.leave();
    second.refused("session/prompt", prompt(text_content("x"))).has("belongs to the workspace");
    second.call("session/resume", session_params());
    run(&mut second, text_content("SECOND"));
    world.model.requests()[1].user_text().has("FIRST").has("SECOND");
}

#[test]
fn changing_the_working_directory_does_not_move_the_sandbox() {
    let world = World::new();
    world.file("sub/a.txt", "inner\n");
    let mut peer = start(&world, json!({}));
    let to = |path: &str| json!({ "sessionId": "one", "path": path });
    for bad in ["none", "sub/a.txt"] {
        peer.refused("session/working-directory/set", to(bad)).has("cannot enter");
    }
    assert_eq!(peer.call("session/working-directory/set", to("sub")), json!({ "cwd": world.path("sub") }));
    world.model.steps([read("a.txt").and(bash("pwd")), done(), write("out.txt", "x"), done()]);
    run(&mut peer, text_content("Go."));
    world.results()[0].has("inner");
    world.results()[1].has_path("workspace/sub");
    world.model.requests()[0].body.to_string().has(if cfg!(windows) {
        r"workspace\\sub"
    } else {
        "workspace/sub"
    });

    peer.call("session/working-directory/set", to("../../home"));
    run(&mut peer, text_content("Go."));
    world.results()[2].reports_error().has("sandbox");
    std::fs::remove_dir(world.path("../home")).unwrap();
    let workspace = canonical(world.path(""));
    assert_eq!(peer.call("session/working-directory/get", session_params()), json!({ "cwd": workspace }));
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let world = World::new();
    let mut peer = Peer::start(&world, &["sdk"]);
    peer.refused("session/prompt", prompt(text_content("x"))).has("`initialize` first");
    for (more, cause) in [
        (json!({ "provider": "nobody" }), "no model provider"),
        (json!({ "maxTokens": 0 }), "maxTokens"),
        (json!({ "reasoningEffort": "heroic" }), "heroic"),
        (json!({ "cwd": "none" }), "as the workspace"),
        (json!({ "colour": 1 }), "colour"),
    ] {
        peer.refused("initialize", setup(&world, more)).has(cause);
    }
    peer.call("initialize", setup(&world, json!({})));
    peer.refused("session/prompt", prompt(json!([]))).has("empty");
    peer.refused("session/prompt", prompt(json!([{ "type": "image", "data": "AAAA" }]))).has("not a PNG");
    peer.refused("session/prompt", json!({ "sessionId": "../x", "contentBlocks": text_content("x") }))
        .has("cannot be the id");
    peer.refused("session/wait", session_params()).has("not open");
    assert_eq!(world.model.count(), 0);
}
