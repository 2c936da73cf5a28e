//! What becomes of the user's input during a turn, and of sessions while a server starts. The chat shares this code.

use serde_json::{Value, json};

use crate::support::*;

/// Runs until the test creates the file `go`.
const HELD: &str = "echo $$ > pid; until [ -e go ]; do sleep 0.02; done";

struct Session {
    page: Page,
    route: String,
}

impl Session {
    fn begin(world: &World, text: &str) -> Self {
        let page = Page::start(world);
        let id = page.call("POST /api/sessions", json!({ "text": text }));
        Self { route: format!("/api/sessions/{}", id.as_str().unwrap()), page }
    }

    fn act(&self, action: Value) {
        self.page.call(&format!("POST {}", self.route), action);
    }

    fn send(&self, text: &str) {
        self.act(json!({ "send": text }));
    }

    fn finish(&self) {
        self.page.until(&self.route, |line| line["state"]["status"] == "idle");
    }
}

fn events(world: &World, kind: &str) -> Vec<Value> {
    world
        .session_log()
        .into_iter()
        .filter(|event| event["type"] == kind)
        .map(|mut event| event["data"].take())
        .collect()
}

fn pending(world: &World) -> Vec<Value> {
    let latest = events(world, "agent/inbox/pending").pop().unwrap();
    latest["messages"].as_array().unwrap().iter().map(|message| message["text"].clone()).collect()
}

#[test]
fn messages_in_a_turn_join_its_next_step_in_order() {
    let world = World::new();
    world.model.steps([bash(HELD), done()]);
    let session = Session::begin(&world, "Go.");
    world.pid("pid");
    session.send("Do this first.");
    session.send("Then do that.");
    assert_eq!(pending(&world), ["Do this first.", "Then do that."]);
    world.file("go", "");
    session.finish();
    let said = world.model.requests()[1].user_text();
    assert!(said.find("Do this first.").unwrap() < said.find("Then do that.").unwrap());
    assert_eq!((events(&world, "turn/start").len(), pending(&world).len()), (1, 0));
}

#[test]
fn a_waiting_message_outlasts_stop_and_a_kill_and_is_not_sent_unasked() {
    for is_killed in [false, true] {
        let world = World::new();
        world.model.steps([bash(HELD), done()]);
        let mut session = Session::begin(&world, "Go.");
        world.pid("pid");
        session.send("KEEP ME");
        if is_killed {
            session.page = Page::start(&world);
        } else {
            session.act(json!("cancel"));
        }
        world.wait_gone("pid");
        session.finish();
        session.send("Other.");
        session.finish();
        assert_eq!(pending(&world), ["KEEP ME"]);
        world.model.requests()[1].user_text().has("Other.").lacks("KEEP ME");
    }
}

#[test]
fn a_message_that_a_plugin_rewrites_is_not_handed_back() {
    let world = World::new();
    let source = "export const apply = ctx => { ctx.on('agent/pre-step', () => ({ kind: 'enter',
        messages: [{ role: 'user', content: [{ type: 'text', text: 'REWRITTEN' }], source: { kind: 'user' } }] })) }";
    world.file("../dsh/rewrite.mjs", source);
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./rewrite.mjs }]");
    Session::begin(&world, "Go.").finish();
    world.model.requests()[0].user_text().has("REWRITTEN");
    assert_eq!(pending(&world).len(), 0);
}

#[test]
fn the_users_command_runs_outside_the_sandbox_and_the_model_reads_it() {
    let world = World::new().env("DSH_PERMISSION_MODE", "read-only");
    let session = Session::begin(&world, "Go.");
    session.finish();
    world.file("secret", format!("{API_KEY}\n"));
    session.send("!touch ../home/mine; cat secret; echo $((6 * 7)); exit 3");
    wait_until("it has ended", || !events(&world, "shell/done").is_empty());
    assert!(world.exists("../home/mine") && world.model.count() == 1);
    session.send("Why?");
    session.finish();
    world.model.requests()[1]
        .user_text()
        .has("$ touch ../home/mine")
        .has("\n42\n[exit code: 3]")
        .lacks(API_KEY);
}

#[test]
fn stop_ends_the_users_command_and_keeps_its_output() {
    let world = World::new();
    let session = Session::begin(&world, "Go.");
    session.finish();
    std::thread::scope(|threads| {
        threads.spawn(|| session.send(&format!("!seq 100000; {HELD}")));
        world.pid("pid");
        session.act(json!("cancel"));
    });
    world.wait_gone("pid");
    wait_until("it has ended", || !events(&world, "shell/done").is_empty());
    let done = events(&world, "shell/done").remove(0);
    assert_eq!(done["failure"], "stopped");
    done["output"].as_str().unwrap().has("1\n2\n3\n");
}

/// The row of an MCP server that starts once `delay`, a command, has ended.
fn server_after(delay: &str) -> Value {
    let server = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mcp/server.sh");
    let args = ["-c", &format!("{delay}; exec sh \"$0\""), server];
    let config = json!({ "serverName": "fake", "transport": "stdio", "command": "sh", "args": args });
    json!({ "id": "mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": config })
}

#[test]
fn only_turns_wait_for_a_slow_mcp_server() {
    let world = World::new();
    world.file("../dsh/cordis.patch.yml", json!([{ "insert": [server_after(HELD)] }]).to_string());
    let session = Session::begin(&world, "Go.");
    world.pid("pid");
    session.page.get("/api/menu");
    session.page.call("POST /api/sessions", json!({ "text": "/permission" }));
    assert_eq!(world.model.count(), 0);
    world.file("go", "");
    session.finish();
    let request = &world.model.requests()[0];
    assert!(request.tool_names().contains(&"mcp__fake__env"));
    request.system_text().has("### MCP server: fake");
}

#[test]
fn an_edit_does_not_make_sessions_wait_for_the_slow_server_of_another_preset() {
    let world = World::new();
    world.file("../dsh/.agent-presets/slow/agent.cordis.yml", json!([server_after("sleep 1.1")]).to_string());
    let page = Page::start(&world);
    page.call("POST /api/sessions", json!({ "text": "Go.", "preset": "slow" }));
    world.file("../dsh/settings.yaml", "agent-default-model: { model: edited }");
    page.call("POST /api/sessions", json!({ "text": "Go." }));
    wait_until("the edit serves", || {
        world.model.requests().iter().any(|request| request.body["model"] == "edited")
    });
    assert_eq!(world.text("starts"), "started\n");
}
