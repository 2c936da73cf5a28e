//! The `read`, `write` and `edit` tools.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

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
    fs::set_permissions(&path, Permissions::from_mode(0o750)).unwrap();
    world.calls([read("run.bat"), edit("run.bat", "src\nmake", "lib\nmake\nmake test")]);
    assert_eq!(world.text("run.bat"), "cd lib\r\nmake\r\nmake test\r\nexit\r\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}
