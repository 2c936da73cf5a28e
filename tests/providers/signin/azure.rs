//! Azure OpenAI.

use serde_json::{Value, json};

use super::using;
use crate::support::*;

const KEY: &str = "azure-key-0451";

fn azure(config: &Value) -> World {
    let world = using("azure-openai-responses", "gpt-5", config);
    let url = world.model.url();
    world.env("AZURE_OPENAI_API_KEY", KEY).env("AZURE_OPENAI_BASE_URL", &url)
}

#[test]
fn the_version_and_the_protocol_choose_the_address() {
    let chat = "openai-completions";
    for (config, path) in [
        (json!({}), "/openai/v1/responses?api-version=v1"),
        (json!({ "api": chat }), "/openai/v1/chat/completions?api-version=v1"),
        (json!({ "apiVersion": "2025-04-01-preview" }), "/openai/responses?api-version=2025-04-01-preview"),
        (
            json!({ "api": chat, "apiVersion": "2024-10-21", "deployments": { "gpt-5": "a/b" } }),
            "/openai/deployments/a%2Fb/chat/completions?api-version=2024-10-21",
        ),
        (
            json!({ "baseURL": "$URL/openai/v1/responses?api-version=preview", "apiKeyEnv": "AZURE_OPENAI_API_KEY" }),
            "/openai/v1/responses?api-version=preview",
        ),
        (
            json!({ "platform": "azure", "api": chat, "baseURL": "$URL/gateway/?team=7" }),
            "/gateway/chat/completions?team=7&api-version=v1",
        ),
    ] {
        let world = azure(&config);
        world.headless().ok().stdout.has("done");
        let request = &world.model.requests()[0];
        assert_eq!((request.path.as_str(), request.headers["api-key"].as_str()), (path, KEY));
        assert!(!request.headers.contains_key("authorization"));
    }
}

#[test]
fn variables_give_the_version_and_the_deployment_and_commands_do_not_see_the_key() {
    let world = azure(&json!({}))
        .env("AZURE_OPENAI_API_VERSION", "preview")
        .env("AZURE_OPENAI_DEPLOYMENT_NAME_MAP", "gpt-4o=old, gpt-5 = prod,");
    let [variables] = world.calls([bash("env")]);
    variables.has("AZURE_OPENAI_API_VERSION").lacks(KEY);
    for request in world.model.requests() {
        assert_eq!(request.path, "/openai/v1/responses?api-version=preview");
        assert_eq!(request.body["model"], "prod");
    }
}

#[test]
fn what_is_missing_or_wrong_is_named_before_any_request() {
    let plain = || azure(&json!({}));
    for (world, expected) in [
        (plain().env("AZURE_OPENAI_API_KEY", ""), "AZURE_OPENAI_API_KEY is not set"),
        (plain().env("AZURE_OPENAI_BASE_URL", ""), "AZURE_OPENAI_RESOURCE_NAME"),
        (plain().env("AZURE_OPENAI_BASE_URL", "mine"), "AZURE_OPENAI_BASE_URL must be"),
        (plain().env("AZURE_OPENAI_DEPLOYMENT_NAME_MAP", "prod"), "MODEL=DEPLOYMENT"),
        (azure(&json!({ "resourceName": "not a name" })), "`resourceName` must be"),
        (azure(&json!({ "baseURL": "$URL" })), "needs `apiKeyEnv`"),
        (
            azure(&json!({ "platform": "azure", "baseURL": "$URL/openai/deployments/a" })),
            "names a deployment",
        ),
        (azure(&json!({ "project": "p" })), "`project` applies only to `platform: vertex`"),
    ] {
        world.headless().fails().stderr.has(expected);
        assert_eq!(world.model.count(), 0);
    }
}

#[test]
fn a_refused_key_is_named_and_never_shown() {
    let in_stream = json!({ "type": "error", "code": "invalid_request", "message": format!("{KEY} is odd") });
    for (reply, expected) in [
        (status(401, &format!("{KEY} is invalid")), "[redacted] is invalid (check AZURE_OPENAI_API_KEY)"),
        (Reply::raw([format!("data: {in_stream}")]), "[redacted] is odd"),
    ] {
        let world = azure(&json!({ "retryPolicy": { "maxRetries": 0 } }));
        world.turn([reply]).fails().stderr.has(expected).lacks(KEY);
        assert_eq!(world.model.count(), 1);
    }
}
