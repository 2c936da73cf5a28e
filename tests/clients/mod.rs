//! `qdsh sdk` and `qdsh acp`: what the two share, and their published client libraries.

pub(crate) mod acp;
mod approvals;
mod cards;
mod sdk;
mod workflow_cost;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const QDSH: &str = env!("CARGO_BIN_EXE_qdsh");
const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn text_content(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

fn escalation(name: &str) -> Reply {
    bash(&format!("touch ../home/{name}"))
        .with("sandbox_permissions", "danger-full-access")
        .with("justification", "It is outside")
}

#[test]
fn a_malformed_message_gets_an_error_and_the_server_goes_on() {
    let world = World::new();
    let long = format!(r#"{{"jsonrpc":"2.0","id":"long","method":"x","params":"{}"}}"#, "x".repeat(33 << 20));
    let cases: [(&[u8], Value, i32); 9] = [
        (b"{not json", Value::Null, -32700),
        (b"\"\xff\"", Value::Null, -32700),
        (br#"{"jsonrpc":"2.0","id":"half","method":"x","params":"\ud800"}"#, json!("half"), -32700),
        (b"[]", Value::Null, -32600),
        (b"\r\n\n17", Value::Null, -32600),
        (long.as_bytes(), json!("long"), -32600),
        (br#"{"jsonrpc":"2.0","id":1,"method":"nothing","params":{}}"#, json!(1), -32601),
        (
            "\u{feff}{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"nothing\",\"params\":{}}\r".as_bytes(),
            json!(2),
            -32601,
        ),
        (br#"{"jsonrpc":"2.0","id":3,"method":"session/prompt","params":{"sessionId":5}}"#, json!(3), -32602),
    ];
    for server in ["sdk", "acp"] {
        let mut peer = Peer::start(&world, &[server]);
        for (line, id, code) in &cases {
            peer.write(line);
            let reply = peer.until(|_| true);
            assert_eq!((&reply["id"], &reply["error"]["code"]), (id, &json!(code)), "{server}: {reply}");
        }
        peer.leave();
    }
}

#[test]
fn a_client_that_leaves_stops_the_work_and_the_log_is_whole() {
    for start in [sdk::start_turn, acp::start_turn] {
        let world = World::new();
        world.model.steps([bash("echo $$ > pid; sleep 600")]);
        let peer = start(&world);
        world.pid("pid");
        peer.leave();
        world.wait_gone("pid");
        let log = world.session_log();
        json!(log).to_string().has("tool/result");
        assert_eq!(log.last().unwrap()["data"]["reason"]["kind"], "aborted");
    }
}

#[test]
fn what_a_plugin_prints_stays_off_stdout() {
    let world = World::new();
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./noisy.mjs }]");
    let plugin = "import fs from 'node:fs'
        export function apply() { console.log('log'); process.stdout.write('write\\n'); fs.writeFileSync('ran', '') }";
    world.file("../dsh/noisy.mjs", plugin);
    for start in [sdk::start_turn, acp::start_turn] {
        start(&world).until(|message| {
            message.to_string().contains("completed") || message["result"]["stopReason"] == "end_turn"
        });
    }
    assert!(world.exists("ran"));
}

#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn python(world: &World, script: &str) -> Command {
    let folder = std::path::Path::new(QDSH).parent().unwrap().display();
    let mut command = world.command("python3");
    command.arg(format!("{ROOT}/{script}")).env("PYTHONPATH", format!("{ROOT}/target/python"));
    command.env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
    command
}

#[test]
#[ignore = "needs Python and the package that .ci/run installs"]
fn the_python_example_runs() {
    let world = World::new();
    world.file("a.txt", "hello\n");
    world.model.steps([read("a.txt"), text("A greeting."), text("a.txt")]);
    assert_eq!(stdout_of(&mut python(&world, "examples/sdk.py")), "calls read\nA greeting.\na.txt\n");
    let example = std::fs::read_to_string(format!("{ROOT}/examples/sdk.py")).unwrap();
    std::fs::read_to_string(format!("{ROOT}/docs/clients.md")).unwrap().has(&example);
}

#[test]
#[ignore = "needs Python and the package that .ci/run installs"]
fn the_published_python_package_works() {
    let world = World::new();
    world.file("sub/a.txt", "inner\n");
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("delegate", 0) => sdk::delegation(),
        ("read", 0) => read("a.txt"),
        ("delegate" | "read", _) => echo(),
        ("fail", _) => status(400, "refused"),
        (_, step) => text(format!("step {step}")),
    });
    assert_eq!(stdout_of(python(&world, "tests/fixtures/clients/sdk.py").arg(QDSH)), "ok\n");
    world.model.requests()[0].system_text().has("Speak like a pirate.");
}

#[test]
#[ignore = "needs Node and `npm ci`"]
fn the_published_acp_library_works() {
    let world = World::new();
    world.model.steps([
        acp::todo().reasoning("Hm."),
        write("a.txt", "new\n"),
        escalation("allowed"),
        done(),
        bash("sleep 600"),
    ]);
    let script = format!("{ROOT}/tests/fixtures/clients/acp.mjs");
    assert_eq!(stdout_of(world.command("node").args([&script, QDSH])), "ok\n");
    assert!(world.exists("../home/allowed"));
}
