//! What is typed while the agent works.

use super::*;

#[test]
fn a_message_waits_and_joins_the_next_step() {
    let world = World::new();
    world.model.steps([held(), done()]);
    let chat = chat(&world);
    chat.say("Go");
    chat.shows("bash until");
    chat.press("\x1b[200~用 tabs\rand no spaces\x1b[201~\x1b[D\rwrong\r");
    chat.shows("waiting: 用 tabs and no spaces\n  waiting: wrong");
    chat.press("\x1b[A");
    chat.shows("\n> wrong");
    chat.press("\x15/cost\r");
    chat.shows("> /cost\n\n");
    world.file("go", "");
    chat.prompts("> 用 tabs\n  and no spaces\n\ndone\n\n>").lacks("waiting:");
    assert_eq!(world.model.count(), 2);
    last_user_text(&world).has("用 tabs\nand no spaces").lacks("wrong");
}

#[test]
fn escape_stops_the_turn_and_returns_what_waited() {
    let world = World::new();
    world.model.attempts([held(), done()]);
    let chat = chat(&world);
    chat.say("Go");
    chat.shows("bash until");
    chat.press("first\r/new\rhalf");
    chat.shows("waiting: first\n  waiting: /new\n> half");
    chat.press(ESCAPE);
    chat.prompts("Stopped.\n\n> first\n/new\nhalf");
    assert_eq!(world.model.count(), 1);
    chat.enter("");
    chat.prompts("done\n\n>");
    assert_eq!(last_user_text(&world).matches("first").count(), 1);
}

#[test]
fn a_turn_that_fails_returns_what_waited() {
    let world = World::new();
    let go = world.path("go");
    world.model.answers(move |_| {
        wait_until("the message waits", || go.exists());
        status(400, "No good")
    });
    let chat = chat(&world);
    chat.say("Go");
    wait_until("the model is asked", || world.model.count() == 1);
    chat.press("等一下\r");
    chat.shows("waiting: 等一下");
    world.file("go", "");
    chat.prompts("No good\n\n> 等一下");
}

#[test]
fn a_slow_command_is_named_and_escape_stops_it() {
    let world = World::new();
    world.model.attempts([text("word ".repeat(100)), text("Half").silent()]);
    let chat = chat(&world);
    chat.answer_to("Go");
    chat.say("/compact");
    chat.shows("Esc stops · /compact");
    chat.press(ESCAPE);
    chat.prompts("> /compact\n\nStopped.\n\n>");
}

#[test]
fn a_message_that_waited_comes_back_after_a_kill() {
    let world = World::new();
    world.model.steps([held()]);
    let first = chat(&world);
    first.say("Go");
    first.shows("bash until");
    first.press("Keep this\r");
    first.shows("waiting: Keep this");
    wait_until("it is logged", || json!(world.session_log()).to_string().contains("Keep this"));
    drop(first);
    Terminal::open(&world, 100, &["--continue"]).prompts("> Keep this");
}

#[test]
fn a_command_of_the_chat_waits_for_the_end_of_the_turn_with_the_lines_after_it() {
    let world = World::new();
    world.model.attempts([held(), text("Over."), text("Fresh.")]);
    let chat = chat(&world);
    chat.say("Go on");
    chat.shows("bash until");
    chat.press("/new\rAnother\r");
    chat.shows("waiting: Another");
    world.file("go", "");
    chat.prompts("> Another\n\nFresh.\n\n>").has("Over.\n\n> /new");
    last_user_text(&world).lacks("Go on");
}

#[test]
fn a_question_leaves_a_half_typed_message_whole() {
    let world = World::new();
    world.model.steps([held(), escalated("touch a"), done()]);
    let chat = chat(&world);
    chat.say("Go");
    chat.shows("bash until");
    chat.press("and sa");
    chat.shows("> and sa");
    world.file("go", "");
    chat.prompts("/N]");
    chat.enter("n");
    chat.prompts("done\n\n> and sa");
}
