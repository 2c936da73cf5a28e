//! `/undo` and `/diff`.

use super::*;

#[test]
fn each_undo_takes_back_one_turn_even_after_a_restart_and_the_model_is_told() {
    let world = World::new();
    world.file("a.txt", "\u{feff}one\r\n");
    let first_turn = [read("a.txt"), edit("a.txt", "one", "two"), done()];
    let second_turn = [edit("a.txt", "two", "three"), write("new/新.txt", "x\n"), bash("touch made"), done()];
    world.model.steps([&first_turn[..], &second_turn, &[done(), done()]].concat());
    let mut first = chat(&world);
    for line in ["First", "Second", "Thanks"] {
        first.answer_to(line);
    }
    first.answer_to("/diff").has("a.txt +1 -1").has("three").has("new/新.txt +1 -0").lacks("two");
    first.say("/exit");
    first.exits(0);

    let second = Terminal::open(&world, 100, &["--continue"]);
    assert_eq!(
        second.answer_to("/undo"),
        "Restored: a.txt\nRemoved: new/新.txt\nCannot take back the effects of: `touch made`"
    );
    assert_eq!(world.text("a.txt"), "\u{feff}two\r\n");
    assert!(!world.exists("new") && world.exists("made"));
    assert_eq!(second.answer_to("/undo"), "Restored: a.txt");
    assert_eq!(world.text("a.txt"), "\u{feff}one\r\n");
    second.answer_to("/undo").has("nothing to take back");
    second.answer_to("/diff").has("No file differs");
    second.answer_to("Again");
    last_user_text(&world).has("took back your changes").has("Removed: new/新.txt");
}

#[test]
fn a_file_that_has_changed_since_is_never_overwritten() {
    let world = World::new();
    world.model.steps([write("a.txt", "a"), write("b.txt", "b"), done()]);
    let chat = chat(&world);
    chat.answer_to("Go");
    world.file("a.txt", "mine");
    chat.answer_to("/undo").has("nothing was taken back").has("a.txt").lacks("b.txt");
    assert!(world.exists("b.txt"));
    chat.answer_to("/undo unchanged").has("Removed: b.txt").has("since they have changed: a.txt");
    assert_eq!((world.text("a.txt").as_str(), world.exists("b.txt")), ("mine", false));
}

#[test]
fn a_turn_of_commands_alone_does_not_let_undo_reach_the_turn_before() {
    let world = World::new();
    world.model.steps([write("a.txt", "a"), done(), bash("echo b > b.txt"), done()]);
    let chat = chat(&world);
    chat.answer_to("First");
    chat.answer_to("Second");
    chat.answer_to("/undo").has("No file was changed back").has("`echo b > b.txt`");
    assert!(world.exists("a.txt"));
    chat.answer_to("/undo").has("Removed: a.txt");
}

#[test]
fn the_edits_of_children_are_taken_back_too() {
    let world = World::new();
    let script = "return agent('Child', { writes: ['c.txt'] })";
    let flow = call("workflow", json!({ "meta": { "name": "w", "description": "d" }, "script": script }));
    world.model.answers(move |request| match request.step() {
        0 if request.prompt().contains("Child") => write("c.txt", "c"),
        0 => flow.clone(),
        _ => done(),
    });
    let chat = chat(&world);
    chat.answer_to("Go");
    chat.answer_to("/undo").has("Removed: c.txt");
    assert!(!world.exists("c.txt"));
}

#[test]
fn edits_that_were_made_with_no_log_are_named() {
    let world = World::new();
    world.turn([write("a.txt", "a"), done()]).ok();
    Terminal::open(&world, 100, &["--continue"]).answer_to("/undo").has("the edit of a.txt");
    assert!(world.exists("a.txt"));
}

#[test]
fn an_undo_log_of_a_newer_version_is_named_and_not_used() {
    let world = World::new();
    world.model.steps([write("a.txt", "a"), done()]);
    let chat = chat(&world);
    chat.answer_to("Go");
    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    let log = format!("../dsh/qdsh/sessions/{id}/undo/1.jsonl");
    world.file(&log, world.text(&log).replace("\"version\":1", "\"version\":9"));
    // The terminal wraps long lines anywhere.
    chat.answer_to("/undo").replace(['\n', ' '], "").has("1.jsonl:1:anewerqdsh");
    assert_eq!(world.text("a.txt"), "a");
}

#[test]
fn of_a_terminal_only_what_was_typed_is_named() {
    let world = World::new();
    world.file("../dsh/qdsh/cordis.patch.yml", crate::tools::terminals::rows("", ""));
    let send = |text| call("terminal_send", json!({ "sessionId": "pty-1", "text": text }));
    let open = call("terminal_open", json!({ "type": "shell" }));
    world.model.steps([open, send("touch made"), send(""), done()]);
    let chat = chat(&world);
    chat.answer_to("Go");
    chat.answer_to("/undo").has("the effects of: `touch made`\n");
}
