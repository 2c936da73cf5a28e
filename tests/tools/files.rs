//! The `read`, `write` and `edit` tools.

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn read_numbers_lines_and_takes_a_window() {
    let world = World::new();
    world.file("rows.txt", (1..=2500).map(|n| format!("<{n}>\n")).collect::<String>());
    let [first, window] =
        world.calls([read("rows.txt"), read("rows.txt").with("offset", 2100).with("limit", 2)]);
    first.has("1: <1>").has("2000: <2000>").lacks("<2001>");
    window.has("2100: <2100>").has("2101: <2101>").lacks("<2099>").lacks("<2102>");
}

#[test]
fn read_refuses_what_is_not_a_text_file() {
    let world = World::new();
    world.file("assets/blob.bin", [0, 159, 146, 150, 0]);
    for result in world.calls([read("missing.txt"), read("assets"), read("assets/blob.bin")]) {
        result.reports_error();
    }
}

#[test]
fn write_creates_folders_and_leaves_no_temporary_file() {
    let world = World::new();
    world.calls([write("deep/er/note.md", "draft\n"), edit("deep/er/note.md", "draft", "final")]);
    assert_eq!(world.text("deep/er/note.md"), "final\n");
    assert_eq!(fs::read_dir(world.path("deep/er")).unwrap().count(), 1);
}

#[test]
fn an_unread_or_stale_file_is_not_changed() {
    let world = World::new();
    world.file("note.md", "mine\n");
    let change = || [write("note.md", "theirs\n"), edit("note.md", "mine", "theirs")];
    let ([a, b], [c, d]) = (change(), change());
    let results = world.calls([a, b, read("note.md"), bash("echo newer >> note.md"), c, d]);
    for refused in [0, 1, 4, 5] {
        results[refused].reports_error();
    }
    assert_eq!(world.text("note.md"), "mine\nnewer\n");
}

#[test]
fn edit_needs_one_match_unless_told_to_replace_all() {
    let world = World::new();
    world.file("pets.txt", "cat cat\n");
    let [_, none, two, _] = world.calls([
        read("pets.txt"),
        edit("pets.txt", "fish", "eel"),
        edit("pets.txt", "cat", "fox"),
        edit("pets.txt", "cat", "dog").with("replace_all", true),
    ]);
    none.reports_error();
    two.reports_error();
    assert_eq!(world.text("pets.txt"), "dog dog\n");
}

#[test]
fn edit_keeps_line_endings_and_mode() {
    let world = World::new();
    let path = world.file("run.bat", "cd src\r\nmake\r\nexit\r\n");
    set_mode(&path, 0o750);
    world.calls([read("run.bat"), edit("run.bat", "src\nmake", "lib\nmake\nmake test")]);
    assert_eq!(world.text("run.bat"), "cd lib\r\nmake\r\nmake test\r\nexit\r\n");
    #[cfg(unix)]
    assert_eq!(mode(&path), 0o750);
}

#[test]
fn a_read_only_file_is_refused_until_its_mode_changes() {
    let world = World::new();
    set_mode(world.file("lock", "one\n"), 0o444);
    let [_, written, edited, _, allowed] = world.calls([
        read("lock"),
        write("lock", "written\n"),
        edit("lock", "one", "edited"),
        bash("chmod u+w lock"),
        edit("lock", "one", "two"),
    ]);
    for refused in [written, edited] {
        refused.reports_error().has(if cfg!(windows) { "attrib -r" } else { "read-only (mode 444)" });
    }
    assert_eq!((&*allowed, &*world.text("lock")), ("Updated lock.", "two\n"));
}

#[test]
fn the_result_tells_of_a_broken_hard_link_and_of_no_change() {
    let world = World::new();
    fs::hard_link(world.file("first", "one\n"), world.path("second")).unwrap();
    let [_, linked, same] = world.calls([read("second"), write("second", "two\n"), write("second", "two\n")]);
    linked.has("other names keep the old content");
    assert_eq!(same, "No change: second already has this content.");
}

#[test]
fn a_tilde_is_the_home_folder_in_every_tool() {
    let world = World::new();
    world.file("../home/notes/a.txt", "at home\n");
    let [shown, found, listed, named, command, outside] = world.calls([
        read("~/notes/a.txt"),
        call("grep", json!({ "pattern": "home", "path": "~" })),
        call("glob", json!({ "pattern": "~/notes/*.txt" })),
        call("glob", json!({ "pattern": "~/notes/a.txt" })),
        bash("cat a.txt").with("workdir", "~/notes"),
        write("~/notes/b.txt", "new\n"),
    ]);
    for result in [shown, found, command] {
        result.has("at home");
    }
    assert!(listed.ends_with("/home/notes/a.txt") && listed == named, "{listed} {named}");
    outside.reports_error().has("sandbox");
    assert!(!world.exists("~"));
    world.workflow("return args.files", &["--files", "~/notes/*.txt"]).ok().stdout.has("/home/notes/a.txt");
}

#[test]
fn no_folder_is_named_after_what_a_shell_would_expand() {
    let world = World::new();
    let paths = ["~ada/a", "$HOME/a", "${TMPDIR}/a", "folder/", "./~/a", "~draft"];
    let [refused @ .., literal, plain] = world.calls(paths.map(|path| write(path, "x")));
    for (result, path) in refused.iter().zip(paths) {
        result.reports_error();
        assert!(!world.exists(path.split('/').next().unwrap()));
    }
    assert_eq!([literal, plain], ["Created ./~/a.", "Created ~draft."]);
}
