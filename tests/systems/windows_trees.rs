//! How commands start and end on Windows. They need only cmd.exe and `ping`, which serves as a program that waits.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;

use serde_json::{Value, json};
use windows_sys::Win32::Globalization::GetOEMCP;

use crate::support::*;

const QDSH: &str = env!("CARGO_BIN_EXE_qdsh");
/// Leaves a grandchild behind, which has `held` open for as long as it lives.
const LEAVE_BEHIND: &str = "@echo off\r\nstart /b ping -n 600 127.0.0.1 >held\r\necho.>started\r\n";
const WAIT: &str = "ping -n 600 127.0.0.1 >nul\r\n";

/// A world with the folder `../bin` first on its `PATH`.
fn world() -> World {
    let world = World::native();
    let path = format!("{};{}", world.path("../bin").display(), std::env::var("PATH").unwrap());
    world.env("PATH", &path)
}

fn script(command: Value) -> String {
    format!("return agent({{ run: {command} }})")
}

#[track_caller]
fn run(world: &World, command: &[&str]) -> Value {
    world.workflow(&script(json!(command)), &[]).ok().json()
}

fn is_held(world: &World) -> bool {
    assert!(world.exists("held"));
    File::options().read(true).share_mode(0).open(world.path("held")).is_err()
}

#[test]
fn a_program_is_found_by_its_extension_on_the_path_and_never_in_the_workspace() {
    let world = world();
    world.file("../bin/tool", "#!/bin/sh\n");
    world.file("../bin/tool.cmd", "@echo from the path\r\n@exit /b 300\r\n");
    world.file("tool.cmd", "@echo from the workspace\r\n");
    world.file("local.cmd", "@echo local\r\n");
    let found = run(&world, &["tool"]);
    assert_eq!((&found["stdout"], &found["exitCode"]), (&json!("from the path\r\n"), &json!(300)));
    run(&world, &["local"])["stderr"].as_str().unwrap().has("cannot start local: it is not on PATH");
    assert_eq!(run(&world, &["./local"])["stdout"], "local\r\n");
}

#[test]
fn arguments_arrive_intact_or_are_refused() {
    let world = world();
    world.file("say.js", "return args");
    world.file("../bin/relay.cmd", format!("@\"{QDSH}\" %*\r\n"));
    let words = json!(["a b", "", "\"quoted\"", "end\\", "a&b|c>d", "(^!", "中文"]);
    for program in [QDSH, "relay"] {
        let said = run(&world, &[program, "workflow", "run", "say.js", "--args", &words.to_string()]);
        assert_eq!(said["stdout"].as_str().unwrap().parse::<Value>().ok(), Some(words.clone()), "{said}");
    }
    let refused = world.workflow(&script(json!(["relay", "two\nlines"])), &[]);
    refused.stderr.has("cannot pass a line break to a batch file");
}

#[test]
fn what_a_command_leaves_behind_ends_with_it() {
    let world = world();
    world.file("../bin/leave.cmd", LEAVE_BEHIND);
    assert_eq!(run(&world, &["leave"])["exitCode"], 0);
    assert!(!is_held(&world));
}

#[test]
fn a_tree_ends_when_qdsh_is_killed() {
    let world = world();
    world.file("../bin/stay.cmd", [LEAVE_BEHIND, WAIT].concat());
    world.file("flow.js", script(json!(["stay"])));
    let qdsh = world.spawn(&["workflow", "run", "flow.js"]);
    wait_until("the command has started", || world.exists("started"));
    assert!(is_held(&world));
    qdsh.signal(Signal::KILL);
    wait_until("the grandchild is gone", || !is_held(&world));
}

#[test]
fn a_server_ends_when_qdsh_is_killed() {
    let config = json!({ "serverName": "s", "transport": "stdio", "command": "stay" });
    let row = json!({ "id": "mcp-s", "name": "@deepseek-ai/dsh-mcp-client", "config": config });
    let world = world().patch(&json!([{ "insert": [row] }]).to_string());
    world.file("../bin/stay.cmd", [LEAVE_BEHIND, WAIT].concat());
    let qdsh = world.spawn(&["headless", "Go."]);
    wait_until("the server has started", || world.exists("started"));
    assert!(is_held(&world));
    qdsh.signal(Signal::KILL);
    wait_until("the grandchild is gone", || !is_held(&world));
}

#[test]
fn each_line_of_output_is_utf8_or_in_the_consoles_code_page() {
    // SAFETY: the call has no arguments.
    let (bytes, text): (&[u8], _) = match unsafe { GetOEMCP() } {
        437 | 850 => (b"caf\x82 au lait", "café au lait"),
        936 => (b"\xd6\xd0\xce\xc4", "中文"),
        _ => (b"plain", "plain"),
    };
    let world = world();
    // Long enough for reads to end inside characters.
    let utf8 = "你好😀".repeat(3);
    world.file("mixed.txt", [bytes, b"\r\n", utf8.as_bytes(), b"\r\n"].concat().repeat(700));
    let shown = run(&world, &["cmd", "/d", "/c", "type", "mixed.txt"]);
    assert_eq!(shown["stdout"], format!("{text}\r\n{utf8}\r\n").repeat(700));
}
