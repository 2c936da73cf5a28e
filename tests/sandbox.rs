//! The three permission modes. "Outside" is the world's own scratch home.

use std::os::unix::fs::symlink;

use crate::support::*;

#[test]
fn by_default_writes_stay_in_the_workspace() {
    let world = World::new();
    let [denied, ..] = world.calls([
        write("../home/tool", "x"),
        bash("touch ../home/shell"),
        write("tool", "x"),
        bash("echo x > \"$TMPDIR/scratch\" && touch shell"),
    ]);
    denied.has("[sandbox: file access denied under workspace-write mode]");
    assert!(!world.exists("../home/tool") && !world.exists("../home/shell"));
    assert!(world.exists("tool") && world.exists("shell"));
}

#[test]
fn a_link_does_not_lead_out_of_the_workspace() {
    let world = World::new();
    symlink(world.file("../home/diary", "private\n"), world.path("diary")).unwrap();
    symlink(world.path("../home"), world.path("door")).unwrap();
    let [_, edited, written, _] = world.calls([
        read("diary"),
        edit("diary", "private", "public"),
        write("door/new", "x"),
        bash("echo more >> diary; touch door/new"),
    ]);
    edited.has("[sandbox:");
    written.has("[sandbox:");
    assert_eq!(world.text("../home/diary"), "private\n");
    assert!(!world.exists("../home/new"));
}

#[test]
fn read_only_reads_and_changes_nothing() {
    let world = World::new().env("DSH_PERMISSION_MODE", "read-only");
    let path = world.file("data", "intact\n");
    let permissions = path.metadata().unwrap().permissions();
    let [written, _, shown] = world.calls([
        write("new", "x"),
        bash("chmod 600 data; : > data; rm data; mkdir new"),
        bash("cat data"),
    ]);
    written.has("[sandbox: file access denied under read-only mode]");
    shown.has("intact");
    assert_eq!(path.metadata().unwrap().permissions(), permissions);
    assert!(!world.exists("new"));
}

#[test]
fn full_access_writes_outside_and_the_flag_beats_the_variable() {
    let world = World::new().env("DSH_PERMISSION_MODE", "read-only");
    world.model.steps([write("../home/tool", "x"), bash("touch ../home/shell"), done()]);
    world.run(&["headless", "--permission", "danger-full-access", "Go."]).ok();
    assert!(world.exists("../home/tool") && world.exists("../home/shell"));
}

#[test]
fn escalation_is_refused_when_nobody_can_be_asked() {
    let world = World::new();
    let escalated =
        bash("touch ran").with("sandbox_permissions", "danger-full-access").with("justification", "Needed");
    let [result] = world.calls([escalated]);
    result.reports_error();
    assert!(!world.exists("ran"));
}

#[test]
fn an_unknown_mode_is_refused() {
    World::new().env("DSH_PERMISSION_MODE", "read-olny").headless().exits(2).stderr.has("read-olny");
}
