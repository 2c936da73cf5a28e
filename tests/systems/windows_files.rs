//! Drives, names that Windows cannot hold, files that are held open, and who may read a file.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;

use serde_json::json;

use crate::support::*;

const FILE_SHARE_READ: u32 = 1;

#[test]
fn a_drive_may_be_written_in_any_of_its_ways() {
    let world = World::native();
    let path = canonical(world.file("a.txt", "one")).display().to_string();
    let (drive, rest) = (path[..1].to_lowercase(), &path[2..]);
    let in_git_bash = format!("/{drive}{}", rest.replace('\\', "/"));
    let [created, in_lower_case, prefixed, found, relative] = world.calls([
        write(&in_git_bash.replace("a.txt", "b.txt"), "x"),
        read(&format!("{drive}:{rest}")),
        read(&format!(r"\\?\{path}")),
        call("glob", json!({ "pattern": in_git_bash.replace("a.txt", "a.*") })),
        read(&format!("{drive}:a.txt")),
    ]);
    created.has(" b.txt");
    in_lower_case.has("one");
    prefixed.has("one");
    assert_eq!(found, "a.txt");
    relative.reports_error().has("needs a slash after it");
}

#[test]
fn a_name_that_cannot_be_a_file_is_refused_with_the_cause() {
    for (name, cause) in [
        ("nul", "reserved for a device"),
        ("src/Con.tar.gz", "reserved for a device"),
        ("com¹/a", "reserved for a device"),
        ("a.", "at the end of a name"),
        ("a /b", "at the end of a name"),
        ("notes.txt:hidden", "stream"),
        ("what?", "no name may hold '?'"),
        (r"%TEMP%\a", "not expanded"),
    ] {
        let world = World::native();
        let [refused] = world.calls([write(name, "x")]);
        refused.reports_error().has(cause);
        assert_eq!(fs::read_dir(world.path("")).unwrap().count(), 1, "{name}");
    }
}

#[test]
fn ids_and_packages_need_names_that_can_be_files() {
    let world = World::native();
    world.file("a.tgz", tarball(&json!({ "name": "a", "version": "1.0.0" }), &[("lib/aux.js", "")]));
    world
        .file("b.tgz", tarball(&json!({ "name": "b", "version": "1.0.0" }), &[("x.js", "1"), ("X.js", "2")]));
    let add = |name| world.run(&["plugin", "--profile", "p", "add", name]);
    add("a.tgz").fails().stderr.has("\"aux.js\" cannot be a file name");
    add("b.tgz").fails().stderr.has("differ only in letter case");
    world.workflow("return 1", &["--run-id", "con"]).fails().stderr.has("reserved for a device");
    world.workflow("return 1", &["--branch", "fix/prn"]).fails().stderr.has("reserved for a device");
    world.run(&["headless", "--session-id", "ab:c", "Go"]).fails().stderr.has("stream");
}

#[test]
fn a_file_that_is_held_open_is_named_as_such_and_kept() {
    let world = World::native();
    let _held = File::options().read(true).share_mode(FILE_SHARE_READ).open(world.file("a", "one")).unwrap();
    let [_, refused] = world.calls([read("a"), edit("a", "one", "two")]);
    refused.reports_error().has("another program has it open");
    assert_eq!(world.text("a"), "one");
    assert_eq!(fs::read_dir(world.path("")).unwrap().count(), 2);
}

#[test]
fn a_live_run_can_be_read_but_not_taken_and_then_removed() {
    let world = World::native();
    world.model.steps([done().delay_ms(600_000)]);
    world.file("flow.js", "return agent('Wait', { label: 'waiter' })");
    let running = world.spawn(&["workflow", "run", "flow.js", "--run-id", "r"]);
    wait_until("the child asks", || world.model.count() == 1);
    world.run(&["workflow", "show", "r"]).stdout.has("running");
    world.text("../dsh/qdsh/runs/r/journal.jsonl").has("waiter");
    world.run(&["workflow", "remove", "r"]).fails();
    world.file("../dsh/qdsh/runs/r/stop", "");
    running.wait().fails();
    world.run(&["workflow", "remove", "r"]).ok();
    assert!(!world.exists("../dsh/qdsh/runs/r"));
}

#[test]
fn a_torn_log_is_mended_and_can_be_removed() {
    let world = World::native();
    world.turn([done(), done()]).ok();
    let id = world.run(&["session", "list", "--json"]).ok().json()[0]["id"].as_str().unwrap().to_owned();
    let log = format!("../dsh/qdsh/sessions/{id}/session.jsonl");
    world.file(&log, world.text(&log) + "{\"torn");
    world.run(&["headless", "--session-id", &id, "More."]).ok();
    world.text(&log).has("More.").lacks("torn");
    world.run(&["session", "remove", &id]).ok();
    assert!(!world.exists(&format!("../dsh/qdsh/sessions/{id}")));
}

#[test]
fn what_qdsh_writes_for_itself_is_private() {
    let world = World::native().env("DEEPSEEK_API_KEY", "");
    world.file("../dsh/.env", format!("deepseek_api_key={API_KEY}"));
    world.turn([done()]).ok();
    // A moved file keeps its ACL, so the check of the key file shows who can read a log.
    let session = fs::read_dir(world.path("../dsh/qdsh/sessions")).unwrap().next().unwrap().unwrap().path();
    fs::rename(session.join("session.jsonl"), world.path("../dsh/.credentials.yaml")).unwrap();
    world.file("../dsh/.credentials.yaml", format!("DEEPSEEK_API_KEY: {API_KEY}"));
    world.turn([done()]).ok().stderr.lacks("other users");
}

#[test]
fn a_key_file_that_others_can_read_gets_a_warning() {
    let world = World::native().env("DEEPSEEK_API_KEY", "");
    let path = world.file("../dsh/.credentials.yaml", format!("DEEPSEEK_API_KEY: {API_KEY}"));
    // Wine's does nothing, but there the file's Unix mode lets everyone read it already.
    world.command("icacls").arg(path).args(["/grant", "*S-1-1-0:R"]).output().unwrap();
    world.turn([done()]).ok().stderr.has("other users can read").has("fix: icacls").has("*S-1-1-0");
}

#[test]
fn a_junction_leads_no_write_out_of_the_workspace() {
    let world = World::native().env("DSH_PERMISSION_MODE", "workspace-write");
    world.file("../outside/a", "");
    junction::create(world.path("../outside"), world.path("link")).unwrap();
    let [refused] = world.calls([write("link/b", "x")]);
    refused.reports_error();
    assert!(!world.exists("../outside/b"));
}
