//! MCP servers: a shell script over stdio, a thread over HTTP, and the published filesystem server.

use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::support::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mcp/server.sh");

fn row(id: &str, config: &str) -> String {
    format!("- insert:\n  - id: {id}\n    name: '@deepseek-ai/dsh-mcp-client'\n    config: {{ {config} }}\n")
}

fn scripted(more: &str) -> String {
    format!("serverName: fake, transport: stdio, command: sh, args: ['{SCRIPT}'], {more}")
}

fn with_server(config: &str) -> World {
    World::new().patch(&row("mcp", config))
}

fn tool(name: &str) -> Reply {
    call(&format!("mcp__fake__{name}"), json!({}))
}

fn offered(world: &World, request: usize) -> String {
    world.model.requests()[request].tool_names().join(" ") + " "
}

#[test]
fn a_noisy_server_gives_tools_and_instructions() {
    let world = with_server(&scripted(""));
    let run = world.turn([tool("refuse"), tool("mixed"), text("over")]);
    assert_eq!(run.ok().stdout, "over\n");
    run.stderr.has("a second `mcp__fake__a_b`").lacks("noise");
    let results = world.results();
    results[0].reports_error().has("not today");
    json!(world.session_log()).to_string().has(r#""mediaType":"image/png""#);
    results[1].has("look").has("Resource link: n (note://1)");
    world.model.requests()[0].system_text().has("### MCP server: fake\n\nGreet {{user}} kindly.");
    world.text("heard").lacks("server/discover");
    world.wait_gone("server.pid");
}

#[test]
fn awkward_names_stay_apart_and_reach_their_tool() {
    let world = with_server(&scripted(""));
    world.model.answers(|request| {
        let mut names = request.tool_names();
        names.retain(|name| name.starts_with("mcp__fake__a_b"));
        if request.step() == 0 {
            call("mcp__fake__a_b_1afe040b7b51", json!({}))
        } else {
            text(names.len().to_string())
        }
    });
    assert_eq!(world.headless().ok().stdout, "3\n");
    assert_eq!(world.results(), ["dotted"]);
}

#[test]
fn a_server_gets_only_the_keys_of_its_row() {
    let world = with_server(&scripted("env: { GIVEN_TOKEN: abc }")).env("OTHER_TOKEN", "xyz");
    assert_eq!(world.calls([tool("env")]), ["key= other= given=abc"]);
}

#[test]
fn a_tilde_in_a_row_is_the_home_folder() {
    let world = with_server(&scripted("cwd: ~/tools, failOnStartupError: true"))
        .patch("- { id: spill-local, config: { root: ~/spilled } }");
    world.file("../home/tools/keep", "");
    world.calls([bash("seq 100000")]);
    assert!(world.exists("../home/tools/heard") && world.exists("../home/spilled") && !world.exists("~"));
}

#[test]
fn a_slow_call_is_cancelled_and_the_server_goes_on() {
    let world = with_server(&scripted("toolCallTimeoutMs: 1000"));
    // On a slow machine the second call may time out too, so the model asks until it has an answer.
    world.model.answers(|request| match request.step() {
        0 => tool("hang"),
        _ if request.last_result().contains("timed out") => tool("env"),
        _ => echo(),
    });
    world.headless().ok().stdout.has("key=");
    world.results()[0].reports_error().has("timed out after 1000 ms");
    world.text("heard").has("notifications/cancelled");
}

#[test]
fn nothing_outlives_an_interrupt_or_a_kill() {
    for signal in [Signal::INT, Signal::KILL] {
        let world = with_server(&scripted(""));
        world.model.steps([tool("hang")]);
        let running = world.spawn(&["headless", "Wait."]);
        world.pid("sleeper.pid");
        running.signal(signal);
        world.wait_gone("sleeper.pid");
        world.wait_gone("server.pid");
    }
}

#[test]
fn a_changed_list_is_offered_at_the_next_step() {
    let world = with_server(&scripted(""));
    assert_eq!(world.calls([tool("grow")]), ["grew"]);
    offered(&world, 0).has("__grow ").lacks("__grown ");
    offered(&world, 1).has("__grown ").lacks("__grow ");
}

#[test]
fn a_server_without_initialize_is_discovered_and_followed() {
    let script = SCRIPT.replace("server.sh", "discover.sh");
    let world = with_server(&format!(
        "serverName: fake, transport: stdio, command: sh, args: ['{script}'], failOnStartupError: true"
    ));
    world.model.answers(|request| {
        // A later call may find that the old tool has just gone.
        let has_grown = request.tool_names().contains(&"mcp__fake__grown");
        if has_grown { text(&request.results()[0]) } else { tool("grow").delay_ms(20) }
    });
    assert_eq!(world.headless().ok().stdout, "grew\n");
}

#[test]
fn an_http_server_without_initialize_is_discovered() {
    for refusal in [r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"No"}}"#, "No"] {
        let site = Site::start(move |request| {
            let body: Value =
                serde_json::from_str(request.split_once("\r\n\r\n").unwrap().1).unwrap_or_default();
            let mut result = match body["method"].as_str().unwrap_or_default() {
                "server/discover" => {
                    json!({ "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} } })
                }
                "tools/list" => json!({ "tools": [{ "name": "who", "inputSchema": {} }] }),
                _ => return ("400 Bad\r\ncontent-type: application/json".to_owned(), refusal.to_owned()),
            };
            for (key, value) in
                [("resultType", json!("complete")), ("ttlMs", json!(0)), ("cacheScope", json!("public"))]
            {
                result[key] = value;
            }
            let answer = json!({ "jsonrpc": "2.0", "id": body["id"], "result": result });
            ("200 OK\r\ncontent-type: application/json".to_owned(), answer.to_string())
        });
        let url = site.url();
        let world = with_server(&format!(
            "serverName: fake, transport: streamable-http, url: '{url}', failOnStartupError: true"
        ));
        world.headless().ok();
        offered(&world, 0).has("mcp__fake__who");
        site.seen.lock()[0].has("user-agent: qdsh/");
    }
}

#[test]
fn a_server_that_dies_is_restarted_until_attempts_run_out() {
    let world = with_server(&scripted("reconnect: { initialDelayMs: 1, maxAttempts: 1 }"));
    let run = world.turn([tool("die"), tool("env"), tool("die"), tool("env"), done()]);
    run.ok().stderr.has("exit code 7").has("out of luck").has("given up").lacks("\x1b");
    let results = world.results();
    results[0].reports_error().has("closed the connection");
    results[1].has("key=");
    results[3].reports_error();
    offered(&world, 4).lacks("mcp");
    assert_eq!(world.text("starts").lines().count(), 2);
}

#[test]
fn without_reconnection_calls_fail() {
    let world = with_server(&scripted("reconnect: { enabled: false }"));
    let [_, after] = world.calls([tool("die"), tool("env")]);
    after.has("is not connected");
}

#[test]
fn a_failed_start_warns_or_stops() {
    let missing = "serverName: fake, transport: stdio, command: no-such-server";
    let world = with_server(missing);
    world.turn([done()]).ok().stderr.has("warning").has("cannot start no-such-server");
    offered(&world, 0).lacks("mcp");

    let mute = "serverName: fake, transport: stdio, command: sleep, args: ['600'], startupTimeoutMs: 50";
    let wordy = scripted("maxInstructionBytes: 5, cwd: .");
    for (config, cause) in [(missing, "no-such-server"), (mute, "did not answer"), (&wordy, "exceed")] {
        let run = with_server(&format!("{config}, failOnStartupError: true")).headless();
        run.exits(2).stderr.has("patch-0.yml:4").has(cause).lacks("\x1b");
    }
}

#[test]
fn faulty_rows_are_refused() {
    for (config, cause) in [
        ("serverName: a b, transport: stdio, command: sh", "`serverName` must be"),
        ("serverName: a, transport: stdio", "needs a `command`"),
        ("serverName: a, transport: sse", "streamable-http"),
        ("serverName: a, transport: stdio, command: sh, headers: {}", "`headers` belongs to the other"),
        ("serverName: a, transport: streamable-http, url: nowhere", "http://"),
    ] {
        with_server(config).headless().exits(2).stderr.has("patch-0.yml:4").has(cause);
    }
    let twice = with_server(&scripted("")).patch(&row("again", &scripted("")));
    twice.headless().exits(2).stderr.has("already an MCP server called `fake`");
}

#[test]
fn resources_are_listed_and_read() {
    let world = with_server(&scripted(""));
    let [listed, templates, read, unknown] = world.calls([
        call("list_mcp_resources", json!({ "server": "fake" })),
        call("list_mcp_resource_templates", json!({ "server": "fake" })),
        call("read_mcp_resource", json!({ "server": "fake", "uri": "note://1" })),
        call("list_mcp_resources", json!({ "server": "other" })),
    ]);
    listed.has("note://1");
    templates.has("note://{n}");
    read.has("milk").has("[binary resource: 4 ").lacks("AAAA");
    unknown.reports_error().has("those that do: fake");
}

/// Serves one tool, which gives back the call's `Authorization` header. `{"drop": true}` gets no answer.
fn http_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp?token=hush", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let Some(Request { body, headers, .. }) = Request::read(BufReader::new(&stream)) else {
                continue;
            };
            let result = match body["method"].as_str().unwrap_or_default() {
                "initialize" => json!({
                    "protocolVersion": "2025-06-18",
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "web", "version": "1" },
                }),
                "tools/list" => json!({ "tools": [{ "name": "who", "inputSchema": { "type": "object" } }] }),
                "tools/call" if body["params"]["arguments"]["drop"] == true => continue,
                "tools/call" => json!({ "content": [{ "type": "text", "text": headers["authorization"] }] }),
                _ => Value::Null,
            };
            let status = if result.is_null() { "202 Accepted" } else { "200 OK" };
            let event = json!({ "jsonrpc": "2.0", "id": body["id"], "result": result });
            let head = "content-type: text/event-stream\r\nconnection: close";
            let _ = write!(stream, "HTTP/1.1 {status}\r\n{head}\r\n\r\ndata: {event}\n\n");
        }
    });
    url
}

#[test]
fn an_http_server_gets_its_headers_and_may_drop_a_call() {
    let headers = r#"headers: { Authorization: !!js '`Bearer ${process.env.MCP_TOKEN ?? ""}`' }"#;
    let config = format!("serverName: fake, transport: streamable-http, url: '{}', {headers}", http_server());
    let world = with_server(&config).env("MCP_TOKEN", "abc");
    let [dropped, who] = world.calls([call("mcp__fake__who", json!({ "drop": true })), tool("who")]);
    dropped.reports_error().lacks("hush");
    assert_eq!(who, "Bearer abc");
    offered(&world, 0).lacks("mcp_resource");
}

#[test]
fn an_http_server_is_reached_through_a_socks_proxy() {
    // 0.0.0.0 does not count as loopback, which is never proxied.
    let (url, proxy) = (http_server().replace("127.0.0.1", "0.0.0.0"), Socks::start());
    let config = format!(
        "serverName: fake, transport: streamable-http, url: '{url}', headers: {{ Authorization: me }}"
    );
    let world = with_server(&config).env("ALL_PROXY", &format!("socks5h://{}", proxy.host));
    assert_eq!(world.calls([tool("who")]), ["me"]);
    assert!(!proxy.seen.lock().is_empty());
}

#[test]
#[ignore = "needs Node and `npm ci`"]
fn the_published_filesystem_server_works() {
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/.bin/mcp-server-filesystem");
    let world = with_server(&format!(
        "serverName: fs, transport: stdio, command: '{program}', args: [.], failOnStartupError: true"
    ));
    let path = world.path("笔记.txt");
    let [_, read, missing] = world.calls([
        call("mcp__fs__write_file", json!({ "path": path, "content": "héllo" })),
        call("mcp__fs__read_text_file", json!({ "path": path })),
        call("mcp__fs__read_text_file", json!({ "path": world.path("none.txt") })),
    ]);
    assert_eq!([read, world.text("笔记.txt")], ["héllo"; 2]);
    missing.reports_error().has("ENOENT");
}
