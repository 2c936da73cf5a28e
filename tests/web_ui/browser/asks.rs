//! Approvals, questions and plans.

use serde_json::json;

use super::escalated;
use crate::support::*;

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn approvals_questions_and_plans_are_dialogs() {
    let world = World::new();
    let question = json!({ "id": "q", "question": "Which colour?", "options": [{ "label": "Red" }, { "label": "Blue" }] });
    world.model.steps([
        call("ask_user_question", json!({ "questions": [question] })),
        call("exit_plan_mode", json!({ "plan": "# Paint it\n\n1. Prime" })),
        escalated("touch ../home/made # \u{202e}\u{4}"),
        text("Painted."),
    ]);
    play(&world, "asks", "dialogs");
    world.results().join("\n").has("Blue").has("Plan approved");
    assert!(world.exists("../home/made"));
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn an_approval_leaves_the_typing_alone_and_can_hold_for_the_session() {
    let world = World::new();
    world.model.steps([
        bash("until [ -e gate ]; do sleep 0.05; done"),
        escalated("touch ../home/made"),
        escalated("touch ../home/made"),
        text("Made twice."),
    ]);
    play(&world, "asks", "typing");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn questions_are_sent_only_on_purpose_and_leave_stop_in_view() {
    let world = World::new();
    let options =
        ["Red", "Green", "Blue", "Black"].map(|label| json!({ "label": label, "description": "A colour" }));
    let question =
        |id: &str| json!({ "id": id, "question": format!("Which for the {id}?"), "options": options });
    world.model.steps([
        call("ask_user_question", json!({ "questions": [question("door"), question("roof")] })),
        done(),
    ]);
    play(&world, "asks", "questions");
    world.results()[0].has("Ochre").has("Slate");
}
