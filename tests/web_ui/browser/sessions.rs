//! Sessions and their transcripts.

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_first_run_goes_from_the_key_to_an_answer() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.model.steps([write("a.txt", "one\n").reasoning("Quietly."), text("It is **written**.")]);
    play(&world, "sessions", "firstRun");
    assert_eq!(world.model.requests()[0].headers["authorization"], "Bearer sk-from-the-page");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn approvals_questions_and_plans_are_dialogs() {
    let world = World::new();
    let question = json!({ "id": "q", "question": "Which colour?", "options": [{ "label": "Red" }, { "label": "Blue" }] });
    world.model.steps([
        call("ask_user_question", json!({ "questions": [question] })),
        call("exit_plan_mode", json!({ "plan": "# Paint it\n\n1. Prime" })),
        bash("touch ../home/made")
            .with("sandbox_permissions", "danger-full-access")
            .with("justification", "Needs home"),
        text("Painted."),
    ]);
    play(&world, "sessions", "dialogs");
    world.results().join("\n").has("Blue").has("Plan approved");
    assert!(world.exists("../home/made"));
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_reload_in_mid_stream_loses_nothing() {
    let world = World::new();
    world.model.steps([text("Half a thought").silent()]);
    play(&world, "sessions", "reload");
    assert_eq!(world.model.count(), 1);
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn hostile_text_stays_text() {
    let world = World::new();
    let markup = "<img src=/bait onerror=alert(1)><script>alert(2)</script>";
    world.model.steps([
        write("<b>name.txt", markup).reasoning(markup),
        call("todo_write", json!({ "todos": [{ "content": markup, "status": "pending" }] })),
        text(format!(
            "{markup}\n\n![pixel]({}/bait) [link](javascript:alert(3)) The end.",
            world.model.url()
        )),
    ]);
    play(&world, "sessions", "hostile");
}
