//! The Agent Client Protocol.

use serde_json::{Value, json};

use super::{ROOT, escalation, text_content};
use crate::support::*;

pub struct Editor {
    pub peer: Peer,
    pub session: Value,
}

pub fn connect(world: &World) -> Peer {
    let mut peer = Peer::start(world, &["acp"]);
    assert_eq!(
        peer.call("initialize", json!({ "protocolVersion": 1 }))["agentCapabilities"]["loadSession"],
        true
    );
    peer
}

impl Editor {
    pub fn open(world: &World, servers: Value) -> Self {
        let mut peer = connect(world);
        let opened = peer.call("session/new", json!({ "cwd": world.path(""), "mcpServers": servers }));
        Self { peer, session: opened["sessionId"].clone() }
    }

    pub fn begin(&mut self, prompt: Value) -> u64 {
        self.peer.begin("session/prompt", json!({ "sessionId": self.session, "prompt": prompt }))
    }

    pub fn stop_reason(&mut self, id: u64) -> Value {
        self.peer.response(id)["result"]["stopReason"].clone()
    }

    pub fn prompt(&mut self, text: &str) -> Value {
        let id = self.begin(text_content(text));
        self.stop_reason(id)
    }

    pub fn asked(&mut self) -> Value {
        self.peer.until(|message| message["method"] == "session/request_permission")
    }

    pub fn choose(&mut self, name: &str) -> Value {
        let asked = self.asked();
        let option = asked["params"]["options"]
            .as_array()
            .unwrap()
            .iter()
            .find(|option| option["name"].as_str().unwrap().starts_with(name));
        let outcome = json!({ "outcome": "selected", "optionId": option.map_or(&json!("unknown"), |o| &o["optionId"]) });
        self.peer.send(json!({ "id": asked["id"], "result": { "outcome": outcome } }));
        asked
    }

    /// Closes the session, and opens it again from its log.
    pub fn reload(&mut self, world: &World) {
        self.peer.call("session/close", json!({ "sessionId": self.session }));
        self.peer.seen.clear();
        self.load(world);
    }

    pub fn load(&mut self, world: &World) {
        self.peer.call(
            "session/load",
            json!({ "sessionId": self.session, "cwd": world.path(""), "mcpServers": [] }),
        );
    }

    pub fn cancel(&mut self) {
        self.peer.send(json!({ "method": "session/cancel", "params": { "sessionId": self.session } }));
    }
}

pub fn updates<'a>(peer: &'a Peer, kind: &str) -> Vec<&'a Value> {
    peer.seen
        .iter()
        .map(|message| &message["params"]["update"])
        .filter(|update| update["sessionUpdate"] == kind)
        .collect()
}

fn chunks<'a>(peer: &'a Peer, kind: &str) -> Vec<&'a str> {
    updates(peer, kind).iter().map(|update| update["content"]["text"].as_str().unwrap()).collect()
}

pub fn start_turn(world: &World) -> Peer {
    let mut editor = Editor::open(world, json!([]));
    editor.begin(text_content("Go."));
    editor.peer
}

pub fn todo() -> Reply {
    call("todo_write", json!({ "todos": [{ "content": "Edit", "status": "in_progress" }] }))
}

#[test]
fn a_turn_streams_and_a_loaded_session_shows_it_again() {
    let world = World::new();
    world.file("a.txt", "one\ntwo");
    world.model.steps([
        todo().reasoning("Hmmm"),
        read("a.txt"),
        edit("a.txt", "two", "二"),
        read("none"),
        done(),
        done(),
    ]);
    let mut editor = Editor::open(&world, json!([]));
    assert_eq!(editor.prompt("FIRST"), "end_turn");
    let peer = &editor.peer;
    assert_eq!(
        [chunks(peer, "agent_thought_chunk"), chunks(peer, "agent_message_chunk")],
        [["Hm", "mm"], ["do", "ne"]]
    );
    assert_eq!(
        updates(peer, "plan")[0]["entries"],
        json!([{ "content": "Edit", "priority": "medium", "status": "in_progress" }])
    );
    let (call, results) = (updates(peer, "tool_call")[2], json!(updates(peer, "tool_call_update")));
    assert_eq!([&call["title"], &call["kind"], &results[3]["status"]], ["edit a.txt", "edit", "failed"]);
    let diff = json!({ "type": "diff", "path": world.path("a.txt"), "oldText": "one\ntwo\n", "newText": "one\n二\n" });
    assert_eq!(results[2]["content"], json!([diff]));
    editor.peer.leave();

    let (mut peer, session) = (connect(&world), editor.session);
    assert_eq!(
        peer.call("session/list", json!({ "cwd": world.path("") }))["sessions"][0]["sessionId"],
        session
    );
    let load = |cwd: &str| json!({ "sessionId": session, "cwd": world.path(cwd), "mcpServers": [] });
    peer.refused("session/load", load("../home")).has("belongs to the workspace");
    peer.call("session/load", load(""));
    assert_eq!(
        [chunks(&peer, "user_message_chunk"), chunks(&peer, "agent_message_chunk")],
        [["FIRST"], ["done"]]
    );
    assert_eq!(json!(updates(&peer, "tool_call_update")), results);
    peer.call("session/close", json!({ "sessionId": session }));
    peer.refused("session/prompt", json!({ "sessionId": session, "prompt": text_content("x") }))
        .has("not open");
    peer.call("session/load", load(""));
    assert_eq!(Editor { peer, session }.prompt("SECOND"), "end_turn");
    world.model.requests()[5].user_text().has("FIRST").has("SECOND");
}

#[test]
fn a_closed_session_loads_while_a_plugin_is_still_busy_with_its_end() {
    let world = World::new();
    let source = "export function apply(ctx) {
        ctx.on('agent/disposed', () => { for (const end = Date.now() + 200; Date.now() < end; ); })
    }";
    world.file("../dsh/slow.mjs", source);
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./slow.mjs }]");
    let mut editor = Editor::open(&world, json!([]));
    editor.prompt("Go.");
    editor.reload(&world);
    assert_eq!(chunks(&editor.peer, "agent_message_chunk"), ["done"]);
}

#[test]
fn only_an_explicit_approval_allows_a_command() {
    let world = World::new().confined();
    world.model.steps([
        escalation("a"),
        escalation("b"),
        escalation("c"),
        escalation("d"),
        escalation("e"),
        done(),
    ]);
    let mut editor = Editor::open(&world, json!([]));
    let turn = editor.begin(text_content("Go."));
    editor.choose("Allow once").to_string().has("touch ../home/a").has("It is outside");
    editor.choose("Reject");
    editor.choose("no such option");
    let asked = editor.asked();
    editor.peer.send(json!({ "id": asked["id"], "error": { "code": -32603, "message": "broken" } }));
    editor.asked();
    editor.cancel();
    assert_eq!(editor.stop_reason(turn), "cancelled");
    let made = ["a", "b", "c", "d", "e"].map(|name| world.exists(&format!("../home/{name}")));
    assert_eq!(made, [true, false, false, false, false]);
    assert_eq!(editor.prompt("Again."), "end_turn");
}

#[test]
fn cancelling_ends_the_command_and_a_busy_session_takes_no_prompt() {
    let world = World::new();
    world.model.steps([bash("echo $$ > pid; sleep 600")]);
    let mut editor = Editor::open(&world, json!([]));
    let turn = editor.begin(text_content("Go."));
    world.pid("pid");
    editor
        .peer
        .refused("session/prompt", json!({ "sessionId": editor.session, "prompt": text_content("x") }))
        .has("busy");
    editor.cancel();
    assert_eq!(editor.stop_reason(turn), "cancelled");
    assert_eq!(updates(&editor.peer, "tool_call_update")[0]["status"], "failed");
    world.wait_gone("pid");
}

#[test]
fn commands_are_listed_and_a_plan_is_reviewed() {
    let world = World::new();
    world.model.steps([call("exit_plan_mode", json!({ "plan": "# Plan\nDo it." })), done()]);
    let mut editor = Editor::open(&world, json!([]));
    assert_eq!(editor.prompt("/plan"), "end_turn");
    updates(&editor.peer, "available_commands_update")[0].to_string().has(r#""name":"plan""#);
    assert_eq!((world.model.count(), chunks(&editor.peer, "agent_message_chunk").len()), (0, 1));
    let turn = editor.begin(text_content("Go."));
    editor.choose("Approve").to_string().has("Do it.");
    assert_eq!(editor.stop_reason(turn), "end_turn");
    world.results()[0].lacks("Error");
}

#[test]
fn the_clients_servers_and_resources_reach_the_model() {
    let world = World::new();
    world.model.steps([call("mcp__fake__env", json!({})), done()]);
    let (script, env) =
        (format!("{ROOT}/tests/fixtures/mcp/server.sh"), json!([{ "name": "GIVEN_TOKEN", "value": "yes" }]));
    let mut editor =
        Editor::open(&world, json!([{ "name": "fake", "command": "sh", "args": [script], "env": env }]));
    let linked = canonical(world.path("")).join("my a.txt");
    let turn = editor.begin(json!([
        { "type": "text", "text": "See " },
        { "type": "resource_link", "name": "a", "uri": url::Url::from_file_path(&linked).unwrap().as_str() },
        { "type": "resource", "resource": { "uri": "file:///b.txt#L2", "text": "unsaved" } },
    ]));
    assert_eq!(editor.stop_reason(turn), "end_turn");
    world.model.requests()[0]
        .prompt()
        .has(&format!("See [a]({})", linked.display()))
        .has("/b.txt#L2")
        .has("unsaved");
    world.results()[0].has("key= ").has("given=yes");
    editor.peer.call("session/close", json!({ "sessionId": editor.session }));
    world.wait_gone("server.pid");
}

#[test]
fn failures_name_their_cause() {
    let world = World::new();
    world.model.attempts([status(400, "not today"), text("cut").finish("length")]);
    let mut editor = Editor::open(&world, json!([]));
    let (peer, session) = (&mut editor.peer, &editor.session);
    peer.refused("session/prompt", json!({ "sessionId": session, "prompt": text_content("x") }))
        .has("not today");
    peer.refused("session/prompt", json!({ "sessionId": session, "prompt": [] })).has("empty");
    peer.refused("session/new", json!({ "cwd": "here", "mcpServers": [] })).has("absolute");
    peer.refused("session/load", json!({ "sessionId": "x", "cwd": world.path(""), "mcpServers": [] }))
        .has("no session");
    let sse = json!([{ "type": "sse", "name": "old", "url": world.model.url(), "headers": [] }]);
    peer.refused("session/new", json!({ "cwd": world.path(""), "mcpServers": sse })).has("streamable HTTP");
    assert_eq!(editor.prompt("Go."), "max_tokens");
}

#[test]
fn a_refusal_is_a_stop_reason_and_its_prompt_is_not_sent_again() {
    let world = World::new();
    world.model.attempts([text("").finish("content_filter"), done()]);
    let mut editor = Editor::open(&world, json!([]));
    assert_eq!(editor.prompt("Forbidden."), "refusal");
    chunks(&editor.peer, "agent_message_chunk").concat().has("content_filter");
    assert_eq!(editor.prompt("Allowed."), "end_turn");
    world.model.requests()[1].user_text().has("Allowed.").lacks("Forbidden.");
}

#[test]
fn a_missing_key_asks_for_authentication() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    let mut editor = Editor::open(&world, json!([]));
    let prompt = json!({ "sessionId": editor.session, "prompt": text_content("Go.") });
    editor.peer.refused("session/prompt", prompt).has("-32000").has("DEEPSEEK_API_KEY");
}

#[test]
fn a_stopped_reply_keeps_what_had_come() {
    let world = World::new();
    world.model.attempts([text("First half").silent(), done()]);
    let mut editor = Editor::open(&world, json!([]));
    let turn = editor.begin(text_content("Go."));
    editor.peer.until(|message| message["params"]["update"]["content"]["text"] == " half");
    editor.cancel();
    assert_eq!(editor.stop_reason(turn), "cancelled");
    assert_eq!(chunks(&editor.peer, "agent_message_chunk").concat(), "First half");
    editor.reload(&world);
    assert_eq!(chunks(&editor.peer, "agent_message_chunk"), ["First half"]);
    editor.prompt("Go on.");
    assert_eq!(world.model.requests()[1].messages("assistant")[0]["content"], "First half");
}
