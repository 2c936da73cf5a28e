//! The message box, and the choices around it.

use crate::support::*;

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_message_in_a_turn_waits_and_then_steers_or_returns_to_the_box() {
    let world = World::new();
    world.model.steps([bash("until [ -e gate ]; do sleep 0.05; done"), text("Half a thought").silent()]);
    play(&world, "composer", "waiting");
    assert_eq!(world.model.count(), 2);
    world.model.requests()[1].user_text().has("Use tabs.").lacks("On second thoughts");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn commands_run_as_in_the_chat_and_never_reach_the_model() {
    let world = World::new();
    world.file("docs/notes.md", "The code word is plum.\n");
    world.model.steps([write("a.txt", "one\n"), text("Written.")]);
    play(&world, "composer", "commands");
    assert_eq!(world.model.count(), 2);
    world.model.requests()[0].user_text().has("plum");
    assert!(!world.exists("a.txt"));
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn choices_stay_with_the_text_and_show_what_is_in_force() {
    let world = World::new();
    world.file("../home/project/a.txt", "");
    play(&world, "composer", "choices");
    assert_eq!(world.session_log()[0]["agentPreset"], "readonly");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn without_the_server_the_page_says_so_and_loses_nothing() {
    let world = World::new();
    world.model.steps([text("Half a thought").silent()]);
    play(&world, "composer", "serverGone");
}
