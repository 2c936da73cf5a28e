//! Configuring providers: each kind of endpoint, its settings, and proxies.

use serde_json::{Value, json};

use crate::support::*;

fn configured(world: World, provider: &str, config: &Value) -> World {
    let row = match provider {
        "deepseek-official" => json!({ "id": "llm-deepseek", "config": config }),
        _ => json!({ "id": "llm-pi-ai", "config": { "providers": { provider: config } } }),
    };
    let route = json!({ "id": "agent-default-model", "config": { "provider": provider, "model": "m" } });
    let patch = json!([row, route]).to_string().replace("$URL", &world.model.url());
    world.patch(&patch)
}

fn local(key: &str, value: Value) -> World {
    configured(World::new(), "local", &json!({ "api": "openai-completions", "baseURL": "$URL", key: value }))
}

#[test]
fn every_fixture_replays() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/providers")).unwrap() {
        let path = file.unwrap().path();
        println!("{}", path.display());
        let fixture: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let world = World::new()
            .env("OPENAI_API_KEY", "openai-key")
            .env("ANTHROPIC_API_KEY", "anthropic-key")
            .env("OPENROUTER_API_KEY", "openrouter-key");
        let world = configured(world, fixture["provider"].as_str().unwrap(), &fixture["config"]);
        world.file("a.txt", "apple\n");
        let events = fixture["stream"].as_array().unwrap().iter().map(|event| format!("data: {event}"));
        world.turn([Reply::raw(events), done()]).ok();

        let mut request = world.model.requests().remove(1);
        request.last_result().has("apple");
        assert_eq!(request.path, fixture["path"]);
        assert_eq!(request.messages("assistant"), [&fixture["sentBack"]]);
        for (name, value) in fixture["headers"].as_object().unwrap() {
            assert_eq!(request.headers.get(name).map(String::as_str), value.as_str());
        }
        request
            .body
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !["system", "messages", "tools"].contains(&&**key));
        assert_eq!(request.body, fixture["settings"]);
    }
}

#[test]
fn mistakes_are_named_before_any_request() {
    for (key, value, expected) in [
        ("models", json!([{ "id": "other" }]), "no model `m`"),
        ("models", json!([{ "id": "m" }, { "id": "m" }]), "twice"),
        ("api", json!("google-generative-ai"), "anthropic-messages"),
        ("apiKeyEnv", json!("UNSET_KEY"), "UNSET_KEY"),
        ("compat", json!({ "allowEmptySignature": true }), "applies only"),
        ("headers", json!({ "a": "b\nc" }), "HTTP does not allow"),
        ("reasoning", json!("huge"), "huge"),
        ("cacheRetention", json!("long"), "applies only"),
        ("thinkingBudgets", json!({ "low": 2000 }), "applies only"),
        ("transport", json!("websocket"), "sse"),
    ] {
        let world = local(key, value);
        world.headless().fails().stderr.has(expected);
        assert!(world.model.requests().is_empty());
    }
}

#[test]
fn qwen_is_told_whether_to_think() {
    for (format, field) in
        [("qwen", "/enable_thinking"), ("qwen-chat-template", "/chat_template_kwargs/enable_thinking")]
    {
        for (effort, thinks) in [("off", false), ("high", true)] {
            let config = json!({ "api": "openai-completions", "baseURL": "$URL", "reasoning": effort, "compat": { "thinkingFormat": format } });
            let world = configured(World::new(), "local", &config);
            world.headless().ok();
            let body = &world.model.requests()[0].body;
            assert_eq!((body.pointer(field), body.get("reasoning_effort")), (Some(&json!(thinks)), None));
        }
    }
}

#[test]
fn messages_requests_state_the_chosen_budget_and_retention() {
    for (retention, supported, control) in [
        ("none", true, Value::Null),
        ("long", true, json!({ "type": "ephemeral", "ttl": "1h" })),
        ("long", false, json!({ "type": "ephemeral" })),
    ] {
        let config = json!({
            "api": "anthropic-messages", "baseURL": "$URL", "reasoning": "low", "thinkingBudgets": { "low": 3000 },
            "cacheRetention": retention, "compat": { "supportsLongCacheRetention": supported },
        });
        let world = configured(World::new(), "local", &config);
        world.headless().ok();
        let body = &world.model.requests()[0].body;
        assert_eq!(body["thinking"]["budget_tokens"], 3000);
        assert_eq!(body["system"][0]["cache_control"], control);
    }
}

#[test]
fn a_provider_that_never_answers_times_out() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = json!({
        "api": "openai-completions", "baseURL": format!("http://{}", silent.local_addr().unwrap()),
        "timeoutMs": 20, "retryPolicy": { "maxRetries": 0 },
    });
    configured(World::new(), "local", &config).headless().fails().stderr.has("sent nothing for 20ms");
}

#[test]
fn commands_never_see_a_providers_key() {
    let [result] = local("apiKeyEnv", json!("HOUSE")).env("HOUSE", "sk-house").calls([bash("env")]);
    result.has("PATH=").lacks("sk-house");
}

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    for (variable, host, exempt, proxied) in [
        ("HTTP_PROXY", "0.0.0.0", "", true),
        ("all_proxy", "0.0.0.0", "", true),
        ("http_proxy", "0.0.0.0", "0.0.0.0", false),
        ("HTTP_PROXY", "127.0.0.1", "", false),
    ] {
        // The fake model is the proxy too. 0.0.0.0 reaches it without counting as loopback.
        let world = World::new();
        let url = world.model.url();
        let world = world.env("DEEPSEEK_BASE_URL", &url.replace("127.0.0.1", host));
        let world = world.env(variable, &url).env("no_proxy", exempt);
        world.headless().ok();
        assert_eq!(world.model.requests()[0].path.starts_with("http://"), proxied, "{variable} {host}");
    }
}

#[test]
fn a_providers_key_can_come_from_the_projects_env_file() {
    let world = local("apiKeyEnv", json!("HOUSE"));
    world.file(".env", "HOUSE=sk-house\n");
    world.headless().ok();
    assert_eq!(world.model.requests()[0].headers["authorization"], "Bearer sk-house");
}

#[test]
fn only_the_homes_env_file_can_name_a_proxy() {
    for (file, proxied) in [("../dsh/.env", true), (".env", false)] {
        let world = World::new();
        let url = world.model.url();
        let world = world.env("DEEPSEEK_BASE_URL", &url.replace("127.0.0.1", "0.0.0.0"));
        world.file(file, format!("HTTP_PROXY={url}\n"));
        world.headless().ok();
        assert_eq!(world.model.requests()[0].path.starts_with("http://"), proxied, "{file}");
    }
}
