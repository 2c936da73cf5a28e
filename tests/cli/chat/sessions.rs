//! Starting with a message, and resuming, forking, renaming and deleting sessions.

use super::*;

fn titles(world: &World) -> Vec<String> {
    let listed = world.run(&["session", "list", "--json"]).ok().json();
    listed.as_array().unwrap().iter().map(|session| session["title"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn several_words_are_a_message_and_one_is_a_profile() {
    let world = World::new();
    world.model.steps([done()]);
    for args in [&["fix the test"][..], &["--model", "other", "fix the test"], &["chat", "修复"]] {
        let message = args.last().unwrap();
        Terminal::open(&world, 100, args).prompts(&format!("> {message}\n\ndone\n\n>"));
        last_user_text(&world).has(message);
    }
    world.run(&["fix"]).exits(2).stderr.has("profile");
    world.run(&["修复"]).exits(2).stderr.has("qdsh chat 修复");
    world.run(&["--model", "other", "fix"]).exits(2).stderr.has("qdsh chat WORD");
}

#[test]
fn continue_takes_the_latest_session_of_this_folder() {
    let world = World::new();
    let mut none = Terminal::open(&world, 200, &["--continue"]);
    none.exits(2);
    none.shows("no session to continue");
    world.model.answers(|_| done());
    world.run(&["headless", "Here"]).ok();
    world.file("other/a.txt", "");
    world.spawn_in("other", &["headless", "Elsewhere"]).wait().ok();
    Terminal::open(&world, 100, &["-c", "And more"]).prompts("> And more\n\ndone\n\n>");
    last_user_text(&world).has("Here").lacks("Elsewhere");
}

#[test]
fn a_session_is_renamed_forked_found_again_and_deleted() {
    let world = World::new();
    world.model.answers(|_| done());
    let chat = chat(&world);
    chat.answer_to("Mend the parser");
    chat.answer_to("/rename 解析器");
    chat.answer_to("/fork").has("[fork] 解析器");
    chat.answer_to("Only in the copy");
    chat.answer_to("/new");

    chat.say("/resume");
    chat.shows("❯").has("[fork] 解析器");
    chat.press(ESCAPE);
    chat.say("/resume");
    chat.shows("❯");
    chat.press("parser mend\x1b[B\r");
    chat.prompts("\n解析器\n\n> Mend the parser\n\ndone\n\n>");
    chat.answer_to("Go on");
    last_user_text(&world).has("Mend the parser").lacks("Only in the copy");

    for (answer, count) in [("", 2), ("y", 1), ("y", 0)] {
        chat.say("/delete");
        chat.shows("❯");
        chat.press("\r");
        chat.prompts("[y/N]");
        chat.enter(answer);
        chat.prompts("\n>");
        assert_eq!(titles(&world).len(), count);
    }
}
