//! Workspaces with unusual names, encodings, sizes and kinds of file.

use std::fs::{self, File};

use serde_json::json;

use crate::support::*;

fn grep(pattern: &str) -> Reply {
    call("grep", json!({ "pattern": pattern }))
}

fn glob(pattern: &str) -> Reply {
    call("glob", json!({ "pattern": pattern }))
}

#[cfg(unix)]
fn make_pipe(world: &World, name: &str) {
    assert!(world.command("mkfifo").arg(name).status().unwrap().success());
}

#[test]
fn spaces_and_chinese_are_ordinary_in_a_workspace_without_git() {
    let world = World::new();
    fs::remove_dir(world.path(".git")).unwrap();
    world.file("我的 项目/读 我.txt", "你好\n");
    let name = "读 我.txt";
    world.model.steps([
        read(name),
        edit(name, "你好", "再见"),
        grep("再见"),
        glob("读 *"),
        bash("cat *"),
        done(),
    ]);
    world.spawn_in("我的 项目", &["headless", "Go."]).wait().ok();
    let results = world.results();
    results[2].has("读 我.txt\nLine 1: 再见");
    results[3].has(name);
    results[4].has("再见");
}

/// Other operating systems refuse file names that are not UTF-8.
#[cfg(target_os = "linux")]
#[test]
fn a_workspace_whose_name_is_not_utf8_keeps_its_sessions_and_runs() {
    let world = World::new();
    world.file("seed/flow.js", "return agent('child')");
    world.file("seed/patch.yml", "[]");
    let setup = r#"mv seed "$(printf 'caf\351')" && cd caf* && echo found > "$(printf 'th\351')""#;
    world.model.steps([glob("th*"), read("th\u{FFFD}"), bash("cat th*"), done(), bash("ls"), echo()]);
    world.spawn_after(setup, &["headless", "Go."]).wait().ok();
    let results = world.results();
    results[1].reports_error().has("not UTF-8");
    results[2].has("found");
    let sessions = world.run(&["session", "list", "--json"]).ok().json();
    let id = sessions[0]["id"].as_str().unwrap();
    world.run(&["headless", "--session-id", id, "More."]).ok().stdout.has("flow.js");

    world.model.steps([status(400, "not yet")]);
    let run = ["workflow", "run", "flow.js", "--run-id", "r", "--patch", "patch.yml", "--files", "*"];
    world.spawn_after("cd caf*", &run).wait().exits(3).stderr.has("th\u{FFFD} is left out");
    world.model.steps([bash("cat th*"), echo()]);
    world.run(&["workflow", "resume", "r"]).ok().stdout.has("found");
    for report in [&["workflow", "show", "r", "--json"][..], &["workflow", "runs", "--json"]] {
        world.run(report).ok().stdout.has("caf\u{FFFD}");
    }
}

#[test]
fn a_change_to_a_file_of_another_encoding_keeps_its_other_bytes_or_is_refused() {
    let world = World::new();
    // The last character is Shift JIS, and its second byte is a backslash.
    let path = world.file("old.txt", b"caf\xE9\r\nsize = 1\r\n\x95\\");
    let [_, changed, refused @ ..] = world.calls([
        read("old.txt"),
        edit("old.txt", "size = 1", "size = 2"),
        write("old.txt", "caf\u{FFFD}\nsize = 3\n"),
        edit("old.txt", "caf\u{FFFD}", "tea"),
        edit("old.txt", "size", "大小"),
        edit("old.txt", "\\", "/"),
    ]);
    changed.has("Updated");
    for result in refused {
        result.reports_error().has("not UTF-8");
    }
    assert_eq!(fs::read(path).unwrap(), b"caf\xE9\r\nsize = 2\r\n\x95\\");
}

#[cfg(unix)]
#[test]
fn binary_files_pipes_and_link_loops_are_refused_and_searches_pass_them_by() {
    let world = World::new();
    world.file("plain", "needle");
    world.file("wide", b"\xFF\xFEn\0e\0");
    make_pipe(&world, "pipe");
    for (target, link) in [("there", "back"), ("back", "there"), (".", "self")] {
        symlink(target, world.path(link)).unwrap();
    }
    for name in ["wide", "pipe", "back"] {
        for result in world.calls([read(name), edit(name, "n", "m"), write(name, "x")]) {
            result.reports_error().has(name);
        }
    }
    let [found, listed, piped] = world.calls([grep("needle"), glob("p*"), grep("x").with("path", "pipe")]);
    assert_eq!((&*found, &*listed), ("Found 1 match\n\nplain\nLine 1: needle", "plain"));
    piped.reports_error();
    assert_eq!(world.workflow("return args.files", &["--files", "**"]).ok().json(), json!(["plain", "wide"]));
}

#[cfg(unix)]
#[test]
fn a_search_that_is_stuck_on_a_pipe_times_out() {
    let world = World::new().patch("- { id: tool-fs-search, config: { timeoutMs: 100 } }");
    make_pipe(&world, ".gitignore");
    let [result] = world.calls([grep("x")]);
    result.reports_error().has("took over");
}

#[test]
fn a_huge_file_and_a_huge_line_are_read_in_part() {
    let world = World::new();
    let path = world.file("huge", "needle\n".repeat(20_000));
    File::options().write(true).open(&path).unwrap().set_len(2 << 30).unwrap();
    world.file("line", "x".repeat(2 << 20) + "\nend\n");
    let [start, change, line, found] =
        world.calls([read("huge").with("limit", 2), edit("huge", "needle", "pin"), read("line"), grep("^x")]);
    start.has("2: needle").has("offset=3");
    change.reports_error().has("64 MiB");
    assert!(line.has("truncated").has("2: end").len() + found.has("truncated").len() < 5000);
    assert_eq!(path.metadata().unwrap().len(), 2 << 30);
}
