//! What `edit`, `write` and the editor do to line ends, and what they say about it.

use serde_json::json;

use crate::support::*;

#[test]
fn an_edit_changes_line_ends_only_when_it_is_about_them() {
    for (before, old, new, after) in [
        ("a\nb\nc\nh\r\nv=1\r\nt\r\n", "h\nv=1\nt", "h\nv=2\nt", "a\nb\nc\nh\r\nv=2\r\nt\r\n"),
        ("a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "z\na\nB\nc\nd", "z\r\na\r\nB\nc\r\nd\n"),
        ("a\r\nb\nc\n", "a\nb", "a", "a\r\nc\n"),
        ("x x\r\nx\ny\n", "x", "1\n2", "1\r\n2 1\r\n2\r\n1\n2\ny\n"),
        ("a\nb\r\nc", "c", "c\nd", "a\nb\r\nc\r\nd"),
        ("a\r\nb\r\nc\r\n", "\nb\n", "-", "a-c\r\n"),
        ("a\nb\n", "a\r\nb", "c\r\nd", "c\nd\n"),
        ("a\r\nb\n", "\r\n", "\n", "a\nb\n"),
        ("a\r\nb\r\n", "\r", "", "a\nb\n"),
        ("a\r\nb\n", "\n", "\r\n", "a\r\nb\r\n"),
    ] {
        let world = World::new();
        world.file("f", before);
        world.calls([read("f"), edit("f", old, new).with("replace_all", true)]);
        assert_eq!(world.text("f"), after, "{old:?} to {new:?} in {before:?}");
    }
}

#[test]
fn a_write_says_whether_it_kept_or_changed_the_line_ends() {
    for (before, content, after, said) in [
        ("a\r\n", "a\n", "a\n", "were CRLF, and are now LF"),
        ("a\n", "b\r\n", "b\r\n", "were LF, and are now CRLF"),
        ("a\r\n", "a\nb\n", "a\r\nb\r\n", "Kept its CRLF line ends"),
        ("a\r\nb\nc\r\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\nc\r\n", "Kept its mixed"),
        ("\u{feff}a\r\n", "a\n", "\u{feff}a\n", "now LF. Kept its byte order mark"),
    ] {
        let world = World::new();
        world.file("f", before);
        let [_, result] = world.calls([read("f"), write("f", content)]);
        result.has(said);
        assert_eq!(world.text("f"), after);
    }
}

#[test]
fn the_editor_ends_a_line_like_its_neighbour() {
    let world = World::new();
    world.file("../home/f", "at home\n");
    world.file("f", "a\r\nb\nc\nd\n");
    let editor =
        |command: &str, path: &str| call("str_replace_editor", json!({ "command": command, "path": path }));
    world.model.steps([
        editor("view", "~/f"),
        editor("view", "f"),
        bash("touch f"),
        editor("insert", "f").with("insert_line", 1).with("new_str", "new"),
        editor("str_replace", "f").with("old_str", "new\nb").with("new_str", "new\nB"),
        done(),
    ]);
    world.run(&["headless", "--preset", "minimal", "Go."]).ok();
    world.results()[0].has("at home");
    assert_eq!(world.text("f"), "a\r\nnew\r\nB\nc\nd\n");
}
