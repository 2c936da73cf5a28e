//! A workflow that the model starts: what the user sees of it, and the question at its limit.

use serde_json::{Value, json};

use super::acp::{Editor, updates};
use super::text_content;
use crate::support::*;

const SCRIPT: &str =
    "const all = []; for (const n of [1, 2, 3]) all.push(await agent('item ' + n)); return all";

/// Each child of `priced` costs a dollar, and the user is asked above $2.50.
fn world_on(model: &str, in_background: bool) -> World {
    let world = World::new();
    let models = json!([{ "id": "priced", "maxTokens": 1000, "cost": { "input": 0, "output": 1000 } }, { "id": "unpriced" }]);
    let gate = json!({ "api": "openai-completions", "baseURL": world.model.url(), "models": models });
    let settings = json!({
        "llm-pi-ai": { "providers": { "gate": gate } },
        "agent-default-model": { "provider": "gate", "model": model },
        "workflow-ptc": { "askAboveCost": 2.5 },
    });
    world.file("../dsh/settings.yaml", settings.to_string());
    world.model.answers(move |request| match request.step() {
        _ if request.prompt().starts_with("item") => text("answer").usage(10, 0, 1000),
        0 => {
            call("workflow", json!({ "meta": { "name": "three", "description": "Three" }, "script": SCRIPT }))
                .with("run_in_background", in_background)
        }
        _ => done(),
    });
    world
}

fn children(world: &World) -> usize {
    world.model.requests().iter().filter(|request| request.prompt().starts_with("item")).count()
}

/// Gives the question, and the last request of the model that started the run.
fn answering(world: &World, answer: &str, children_so_far: usize) -> (String, String) {
    let mut editor = Editor::open(world, json!([]));
    let turn = editor.begin(text_content("Go."));
    let question = editor.choose(answer).to_string();
    let started = json!(updates(&editor.peer, "tool_call_update")[0]).to_string();
    started.has("workflow three (run ").has(SCRIPT);
    question.has(&format!("{} agent", children_so_far + 1));
    assert_eq!(editor.stop_reason(turn), "end_turn");
    (question, world.model.requests().pop().unwrap().body.to_string())
}

#[test]
fn a_run_asks_at_its_limit_and_goes_on_without_paying_twice() {
    for in_background in [false, true] {
        let world = world_on("priced", in_background);
        let (question, told) = answering(&world, "Go on, up to $", 2);
        question.has("would cost more than $2.50").has("$2.00 spent");
        told.has("completed");
        assert_eq!(children(&world), 3);
        let is_indirect = |event: &&Value| event["type"] == "usage/indirect";
        let cost = |event: &Value| event["data"]["models"]["gate/priced"]["cost"].as_f64().unwrap();
        assert_eq!(world.session_log().iter().filter(is_indirect).map(cost).sum::<f64>(), 3.0);
    }
}

#[test]
fn a_run_stays_stopped_if_the_user_says_so_or_is_not_there() {
    let world = world_on("priced", false);
    answering(&world, "Stop here", 2).1.has("the user did not let it go on").has("resume");
    assert_eq!(children(&world), 2);

    let world = world_on("priced", false);
    world.headless().ok();
    world.model.requests().pop().unwrap().last_result().has("nobody can be asked").has("askAboveCost");
    assert_eq!(children(&world), 2);
}

#[test]
fn a_model_with_no_price_is_asked_about_first() {
    let world = world_on("unpriced", false);
    answering(&world, "Go on with no limit", 0).0.has("no price");
    assert_eq!(children(&world), 3);
}

#[test]
fn a_limit_that_is_not_positive_is_refused() {
    let world = World::new().patch("- id: workflow-ptc\n  config: { askAboveCost: 0 }");
    world.headless().exits(2).stderr.has("askAboveCost").has("above 0");
}
