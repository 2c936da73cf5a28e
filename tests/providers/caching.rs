//! Asking providers to cache a prompt.

use serde_json::{Value, json};

use super::gateways::*;
use crate::support::*;

/// The first requests of two siblings.
fn siblings(provider: &str, model: &str, instructions: &str) -> [Value; 2] {
    let world = world();
    world.file("AGENTS.md", instructions);
    let options = json!({ "provider": provider, "model": model });
    world
        .workflow(
            &format!("return pipeline(['Task one.', 'Task two.'], task => agent(task, {options}))"),
            &[],
        )
        .ok();
    let requests = world.model.requests();
    [0, 1].map(|index| requests[index].body.clone())
}

#[test]
fn the_prefix_that_siblings_share_ends_in_a_breakpoint() {
    for (provider, model, list, marker) in [
        ("messages", "m", "messages", "cache_control"),
        ("openrouter", "anthropic/claude-x", "messages", "cache_control"),
        ("openrouter", "qwen/qwen-plus", "messages", "cache_control"),
        ("openai", "gpt-5.6", "input", "prompt_cache_breakpoint"),
    ] {
        let [one, two] = siblings(provider, model, "Be brief.").map(|body| {
            let messages = body[list].as_array().unwrap().iter();
            let parts = messages.flat_map(|message| message["content"].as_array().unwrap().clone());
            parts.take_while(|part| !part["text"].as_str().unwrap().starts_with("Task ")).collect::<Vec<_>>()
        });
        assert_eq!(one, two);
        json!(one).to_string().has("Be brief.");
        assert!(one.last().unwrap()[marker].is_object(), "{model}");
    }
}

#[test]
fn a_long_history_has_four_markers_and_the_last_is_at_its_end() {
    for model in ["messages/m", "openrouter/anthropic/claude-x"] {
        let world = world();
        world.file("AGENTS.md", "Be brief.");
        let turn = turn(&world, model, &[], [read("a.txt"), read("b.txt"), read("c.txt"), done()]);
        assert_eq!(turn.sent().matches("cache_control").count(), 4);
        let last = turn.body()["messages"].as_array().unwrap().last().unwrap();
        assert!(last["content"].as_array().unwrap().last().unwrap()["cache_control"].is_object());
    }
}

#[test]
fn the_cache_key_is_a_hash_of_what_siblings_share() {
    let keys =
        |instructions| siblings("openai", "m", instructions).map(|body| body["prompt_cache_key"].clone());
    let [one, two] = keys("Be brief.");
    assert!(one.is_string() && one == two);
    assert_ne!(one, keys("Be thorough.")[0]);
}

#[test]
fn retention_is_asked_for_as_each_model_takes_it() {
    for (retention, model, expected) in [
        ("long", "openai/gpt-5.5", r#""prompt_cache_retention":"24h""#),
        ("long", "openai/gpt-6", r#""prompt_cache_options":{"ttl":"12h"}"#),
        ("none", "openai/gpt-6", r#""prompt_cache_options":{"mode":"explicit"}"#),
        ("long", "openrouter/anthropic/claude-x", r#""ttl":"1h""#),
    ] {
        let world = world();
        let mut settings: Value = serde_json::from_str(&world.text("../dsh/settings.yaml")).unwrap();
        settings["llm-pi-ai"]["providers"][model.split('/').next().unwrap()]["cacheRetention"] =
            retention.into();
        world.file("../dsh/settings.yaml", settings.to_string());
        turn(&world, model, &[], [done()]).sent().has(expected);
    }
}

#[test]
fn a_provider_that_needs_no_asking_is_not_asked() {
    let none = world_with(json!({ "cacheRetention": "none" }));
    for (world, model) in [
        (&world(), "chat/m"),
        (&world(), "openrouter/x/m"),
        (&none, "openrouter/anthropic/claude-x"),
        (&none, "responses/m"),
    ] {
        turn(world, model, &[], [done()]).sent().lacks("cache_control").lacks("prompt_cache");
    }
}

#[test]
fn a_gateway_can_be_told_to_use_markers() {
    let world = World::new();
    let compat = json!({ "cacheControlFormat": "anthropic" });
    let gateway = json!({ "api": "openai-completions", "baseURL": world.model.url(), "compat": compat, "cacheRetention": "long" });
    world.file(
        "../dsh/settings.yaml",
        json!({ "llm-pi-ai": { "providers": { "mine": gateway } } }).to_string(),
    );
    turn(&world, "mine/m", &[], [done()]).sent().has(r#""cache_control":{"type":"ephemeral","ttl":"1h"}"#);
}
