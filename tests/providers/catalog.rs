//! The built-in providers, and what a user's settings inherit from them. Each is given the fake model's address.

use serde_json::{Value, json};

use crate::support::*;

fn with(world: World, name: &str, mut config: Value) -> World {
    config["baseURL"] = world.model.url().into();
    world.file("../dsh/settings.yaml", json!({ "llm-pi-ai": { "providers": { name: config } } }).to_string());
    world
}

fn first_request(world: &World, model: &str) -> Request {
    world.run(&["headless", "--model", model, "task"]).ok();
    world.model.requests().pop().unwrap()
}

/// The body without the conversation, the model and `stream`.
fn settings(request: &Request) -> Value {
    let mut body = request.body.clone();
    let others = ["system", "messages", "tools", "model", "stream"];
    body.as_object_mut().unwrap().retain(|key, _| !others.contains(&&**key));
    body
}

#[test]
fn each_provider_is_asked_to_think_in_its_own_way() {
    let usage = json!({ "include_usage": true });
    let on = json!({ "type": "enabled" });
    for (model, effort, expected) in [
        ("zai/glm-5.3", None, json!({ "stream_options": usage, "thinking": on, "reasoning_effort": "high" })),
        (
            "zai/glm-5.3",
            Some("off"),
            json!({ "stream_options": usage, "thinking": on, "reasoning_effort": "low" }),
        ),
        (
            "zai/unlisted",
            None,
            json!({ "stream_options": usage, "thinking": on, "reasoning_effort": "high" }),
        ),
        ("moonshotai/kimi-k3", Some("xhigh"), json!({ "stream_options": usage, "reasoning_effort": "max" })),
        ("moonshotai/kimi-k2.6", None, json!({ "stream_options": usage, "thinking": on })),
        ("dashscope/qwen4-max", Some("off"), json!({ "stream_options": usage, "enable_thinking": false })),
        ("mistral/mistral-small-latest", Some("off"), json!({ "reasoning_effort": "none" })),
        ("mistral/codestral-latest", Some("high"), json!({})),
        (
            "google/gemini-3.8-flash",
            Some("max"),
            json!({ "stream_options": usage, "reasoning_effort": "high" }),
        ),
    ] {
        let world = with(World::new(), model.split('/').next().unwrap(), json!({ "reasoning": effort }));
        assert_eq!(settings(&first_request(&world, model)), expected, "{model} {effort:?}");
    }
}

#[test]
fn a_server_of_ones_own_gets_no_key_or_platform_from_a_new_row() {
    for (name, variable, config) in [
        ("groq", "GROQ_API_KEY", json!({})),
        ("deepseek", "DEEPSEEK_API_KEY", json!({ "api": "openai-completions" })),
        ("zai", "ZAI_API_KEY", json!({ "api": "openai-completions" })),
        ("google-vertex", "GEMINI_API_KEY", json!({})),
        ("amazon-bedrock", "AWS_BEARER_TOKEN_BEDROCK", json!({ "api": "openai-completions" })),
    ] {
        let world = with(World::new().env(variable, "sk-secret"), name, config);
        let request = first_request(&world, &format!("{name}/glm-5.3"));
        assert_eq!(request.headers.get("authorization"), None, "{name}");
        assert_eq!(settings(&request), json!({ "stream_options": { "include_usage": true } }), "{name}");
    }
}

#[test]
fn the_first_three_providers_keep_their_key_protocol_and_limits() {
    let world = with(World::new().env("OPENAI_API_KEY", "sk-o"), "openai", json!({ "reasoning": "minimal" }));
    let request = first_request(&world, "openai/gpt-5.5");
    assert_eq!((&*request.path, &*request.headers["authorization"]), ("/chat/completions", "Bearer sk-o"));
    assert_eq!(request.body["reasoning_effort"], "minimal");

    let world =
        with(World::new().env("ANTHROPIC_API_KEY", "sk-a"), "anthropic", json!({ "reasoning": "off" }));
    let request = first_request(&world, "anthropic/claude-opus-5-6");
    assert_eq!(
        (settings(&request), &*request.headers["x-api-key"]),
        (json!({ "max_tokens": 32000 }), "sk-a")
    );
}

#[test]
fn openai_speaks_responses_unless_the_settings_are_for_chat_completions() {
    // A switch of one protocol is refused on another, so no request is needed.
    let chat_only = json!({ "maxTokensField": "max_tokens" });
    for (config, is_chat) in [
        (json!({ "compat": chat_only }), true),
        (json!({ "modelOverrides": { "m": { "compat": chat_only } } }), true),
        (json!({ "api": "openai-responses", "compat": chat_only }), false),
    ] {
        let world = World::new();
        world.file(
            "../dsh/settings.yaml",
            json!({ "llm-pi-ai": { "providers": { "openai": config } } }).to_string(),
        );
        world.run(&["models", "openai"]).exits(if is_chat { 0 } else { 2 });
    }
}

#[test]
fn openai_fits_efforts_to_the_model_only_over_responses() {
    let route = "agent-default-model: { provider: openai, model: gpt-4.1, reasoningEffort: high }\n";
    for (config, code) in [("{}", 1), ("{ api: openai-completions }", 0), ("{ compat: {} }", 0)] {
        let world = World::new().env("OPENAI_API_KEY", "sk-o");
        world.file(
            "../dsh/settings.yaml",
            format!("{route}llm-pi-ai: {{ providers: {{ openai: {config} }} }}"),
        );
        world.run(&["doctor"]).exits(code);
    }
    let config = json!({ "api": "openai-responses", "reasoning": "minimal" });
    let request =
        first_request(&with(World::new().env("OPENAI_API_KEY", "sk-o"), "openai", config), "openai/gpt-5.5");
    assert_eq!((&*request.path, &request.body["reasoning"]["effort"]), ("/responses", &json!("low")));
}

#[test]
fn a_responses_server_is_asked_for_its_models() {
    let site = Site::start(|_| ("200 OK".to_owned(), r#"{ "data": [{ "id": "m" }] }"#));
    let server =
        json!({ "api": "openai-responses", "baseURL": format!("http://{}/v1", site.host), "key": "sk-1" });
    let world = World::new();
    assert_eq!(Page::start(&world).call("POST /api/discover", server), json!(["m"]));
    site.seen.lock()[0].has("GET /v1/models").has("Bearer sk-1");
}

#[test]
fn a_gateway_keeps_the_models_that_begin_with_a_new_providers_name() {
    let world = with(World::new(), "local", json!({ "api": "openai-completions" }));
    let world = world.patch("[{ id: agent-default-model, config: { provider: local, model: m } }]");
    assert_eq!(first_request(&world, "google/gemma-3").body["model"], "google/gemma-3");

    // DEEPSEEK_BASE_URL names the fake model, which makes that a gateway too.
    assert_eq!(first_request(&World::new(), "google/gemma-3").body["model"], "google/gemma-3");

    let world = World::new().patch("[{ id: llm-pi-ai, config: { providers: { google: {} } } }]");
    world.run(&["headless", "--model", "google/gemma-3", "task"]).fails().stderr.has("GEMINI_API_KEY");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn commands_see_no_key_of_a_built_in_provider() {
    let [result] = World::new().env("HF_TOKEN", "hf-secret").env("ZAI_API_KEY", "1").calls([bash("env")]);
    result.has("PATH=").lacks("hf-secret").lacks("ZAI_API_KEY");
}

#[test]
fn a_compat_switch_that_qdsh_lacks_is_refused() {
    for (compat, cause) in [
        (json!({ "zaiToolStream": true }), "zaiToolStream"),
        (json!({ "thinkingFormat": "together" }), "together"),
    ] {
        with(World::new(), "zai", json!({ "compat": compat })).headless().exits(2).stderr.has(cause);
    }
}

#[test]
fn the_picker_offers_the_models_of_providers_that_have_a_key() {
    let world = World::new().env("GROQ_API_KEY", "gsk-1");
    // The fake model counts as a gateway, which would keep the name `groq/` for its own models.
    world.file("../dsh/settings.yaml", "agent-default-model: { provider: zai, model: glm-5.3 }");
    let models = Page::start(&world).get("/api/menu")["choices"]["models"].to_string();
    models
        .has("groq/openai/gpt-oss-120b")
        .has("deepseek-official/deepseek-flash")
        .lacks("xai/")
        .lacks("\"deepseek/");
}
