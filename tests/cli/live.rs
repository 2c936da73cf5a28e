//! `qdsh doctor --live`.

use serde_json::json;

use crate::support::*;

const LIVE: &[&str] = &["doctor", "--live"];

fn good() -> [Reply; 3] {
    [
        call("look_up", json!({ "name": "north" })).reasoning("Hm.").usage(5000, 0, 100),
        echo().usage(100, 5000, 50),
        call("structured_output", json!({ "code": "1", "found": true })).usage(100, 5000, 50),
    ]
}

#[test]
fn a_working_model_passes_and_is_priced() {
    let world = World::native();
    world.model.steps(good());
    let run = world.run(&["doctor", "--live", "--model", "deepseek-v4-pro"]);
    for part in ["tool call", "second turn", "structured answer", "cache"] {
        run.ok().stdout.has(&format!("{part}: works"));
    }
    // 5,200 at 1.32, 10,000 at 0.044 and 200 at 3.96.
    run.stdout
        .has("5200 input, 10000 cache read, 0 cache write, 200 output")
        .has("cost: $0.008096")
        .lacks(API_KEY);
    let requests = world.model.requests();
    assert_eq!((requests.len(), &requests[2].body["model"]), (3, &json!("deepseek-v4-pro")));
    assert_eq!(requests[1].messages("assistant")[0]["reasoning_content"], "Hm.");
    assert_eq!(requests[0].system_text(), requests[2].system_text());
    assert!(!world.exists("../dsh/qdsh"));
}

#[test]
fn a_price_comes_from_the_settings_or_is_unknown() {
    for (entry, cost) in
        [(json!({}), "cost: unknown"), (json!({ "cost": { "input": 1, "output": 10 } }), "cost: $0.017200")]
    {
        let world = World::new();
        let own = json!({ "api": "anthropic-messages", "baseURL": world.model.url(), "modelOverrides": { "m": entry } });
        world.file(
            "../dsh/settings.yaml",
            json!({ "llm-pi-ai": { "providers": { "own": own } } }).to_string(),
        );
        world.model.steps(good());
        world.run(&["doctor", "--live", "--model", "own/m"]).ok().stdout.has(cost);
        // A signed thinking block goes back, as it does in a session.
        assert_eq!(world.model.requests()[1].messages("assistant")[0]["content"][0]["type"], "thinking");
    }
}

#[test]
fn a_long_prompt_is_priced_at_the_higher_rate() {
    let world = World::new().env("ANTHROPIC_API_KEY", "sk-own");
    let providers = json!({ "anthropic": { "baseURL": world.model.url() } });
    world.file("../dsh/settings.yaml", json!({ "llm-pi-ai": { "providers": providers } }).to_string());
    let [first, second, third] = good();
    world.model.steps([
        first.usage(100_000, 0, 100),
        second.usage(200_000, 0, 100),
        third.usage(100_000, 0, 100),
    ]);
    let run = world.run(&["doctor", "--live", "--model", "anthropic/claude-haiku-5-5"]);
    run.ok().stdout.has("cost: $0.120350").has("cache: not seen");
}

#[test]
fn each_wrong_answer_is_a_fault_with_its_cause() {
    for (step, reply, cause) in [
        (0, text("I have \u{1b}[31mno tools."), "tool call: the model did not call `look_up`"),
        (0, call("look_up", json!({})), "tool call: the arguments of `look_up` do not fit"),
        (1, text("Who knows?"), "second turn: the model was given the code"),
        (1, echo().finish("length"), "second turn: the output limit"),
        (2, text("{}"), "structured answer: the model did not call"),
        (2, call("structured_output", json!("{ code")), "are not JSON"),
    ] {
        let (world, mut replies) = (World::new(), good());
        if step == 0 {
            // There may be no tool result to repeat.
            replies[1] = done();
        }
        replies[step] = reply;
        world.model.steps(replies);
        world.run(LIVE).exits(1).stdout.has(cause).has("cost: $").lacks("\u{1b}");
        assert_eq!(world.model.count(), 3);
    }
}

#[test]
fn a_refusal_stops_the_exchange_with_the_providers_cause() {
    let world = World::new();
    world.model.steps([status(401, &format!("the key {API_KEY} has expired"))]);
    let run = world.run(LIVE);
    run.exits(1)
        .stdout
        .has("tool call: AUTH")
        .has("has expired")
        .has("second turn: not tried")
        .lacks(API_KEY);
    assert_eq!(world.model.count(), 1);

    let [first, ..] = good();
    world.model.steps([first, status(400, "the signature is missing")]);
    world
        .run(LIVE)
        .exits(1)
        .stdout
        .has("tool call: works")
        .has("the signature is missing")
        .has("cost: $0.001620");
}

#[test]
fn a_silent_or_failing_model_runs_out_of_time() {
    // The refusal has to arrive within the limit, however busy the machine is.
    let busy = status(503, "too busy").retry_after(50);
    for (reply, limit, cause) in [(text("Well").silent(), "1", "in 1s"), (busy, "15", "too busy")] {
        let world = World::new();
        world.model.steps([reply]);
        let run = world.run(&["doctor", "--live", "--timeout", limit]);
        run.exits(1).stdout.has("no complete answer").has(cause).has("Faults: 1");
    }
}

#[test]
fn a_missing_key_is_one_fault_and_no_request() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.run(LIVE).exits(1).stdout.has("DEEPSEEK_API_KEY is not set").has("not tried").has("Faults: 1");
    assert_eq!(world.model.count(), 0);
}
