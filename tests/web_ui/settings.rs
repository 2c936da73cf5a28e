//! Saving defaults and keys: what is accepted is in force, and what is refused is not written.

use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = "../dsh/settings.yaml";
const PATCH: &str = "../dsh/cordis.patch.yml";

/// Each edit is a dotted path and its value.
fn save(page: &Page, edits: &[(&str, Value)]) -> Result<Value, String> {
    let edit =
        |(path, value): &(&str, Value)| json!({ "path": Vec::from_iter(path.split('.')), "value": value });
    page.try_call("PATCH /api/settings", edits.iter().map(edit).collect())
}

fn default(page: &Page, name: &str) -> Value {
    page.get("/api/settings")["defaults"][name].take()
}

#[test]
fn settings_that_would_break_new_sessions_are_never_written() {
    let world = World::new();
    let original = "agent-default-model: { provider: local, model: small }\nllm-pi-ai:\n  providers:\n    local:\n      \
                    { api: openai-completions, baseURL: 'http://127.0.0.1:1/v1', models: [{ id: small }] }\n";
    let path = world.file(SETTINGS, original);
    let written = || path.metadata().unwrap().modified().unwrap();
    let (page, before) = (Page::start(&world), written());
    for (path, value, cause) in [
        ("llm-pi-ai.providers.local", Value::Null, "choose another default model"),
        ("llm-pi-ai.providers.local.models", json!([{ "id": "large" }]), "no model `small`"),
        ("llm-pi-ai.providers.local.baseURL", json!("localhost:11434/v1"), "https://"),
        ("llm-deepseek.baseURL", json!("localhost:8000"), "https://"),
        ("agent-default-model.provider", json!("nope"), "no model provider `nope`"),
        ("agent-default-model.model", json!(" "), "is empty"),
        ("agent-presets.default", json!("nowhere"), "no preset `nowhere`"),
        ("shell.timeoutMs", json!("soon"), "timeoutMs"),
    ] {
        save(&page, &[(path, value)]).unwrap_err().has(cause);
    }
    assert_eq!((world.text(SETTINGS).as_str(), written()), (original, before));
    save(&page, &[("llm-pi-ai.providers.local", Value::Null), ("agent-default-model", Value::Null)]).unwrap();
}

#[test]
fn nothing_is_saved_while_the_configuration_does_not_load() {
    let world = World::new().confined();
    let page = Page::start(&world);
    let read_only = || save(&page, &[("permission.defaultPreset", json!("read-only"))]);
    world.file(PATCH, "- id: [");
    read_only().unwrap_err().has("until the configuration loads").has("cordis.patch.yml:");
    assert!(!world.exists(SETTINGS));
    page.get("/api/settings")["fault"].to_string().has("cordis.patch.yml:");

    world.file(PATCH, "[]");
    world.file(SETTINGS, "permission: { defaultPreset: nowhere }");
    assert_eq!(default(&page, "permission")["value"], "workspace-write");
    read_only().unwrap();
    assert_eq!(default(&page, "permission")["value"], "read-only");
}

#[test]
fn a_setting_that_something_overrides_is_refused_with_its_name() {
    let world = World::new().env("DSH_PERMISSION_MODE", "danger-full-access");
    world.file(
        PATCH,
        "- { id: agent-presets, config: { selectedDefault: minimal } }\n- { id: agent-loop, disabled: true }",
    );
    let page = Page::start(&world);
    for (path, value, cause) in [
        ("permission.defaultPreset", json!("read-only"), "DSH_PERMISSION_MODE=danger-full-access"),
        ("agent-presets.default", json!("ptc"), "selectedDefault"),
        ("agent-loop.maxParallelToolCalls", json!(2), "has no effect"),
    ] {
        save(&page, &[(path, value)]).unwrap_err().has(cause);
    }
    assert!(!world.exists(SETTINGS));
    assert_eq!(
        default(&page, "permission")["setBy"],
        json!({ "variable": "DSH_PERMISSION_MODE", "file": null })
    );
}

#[test]
fn broken_defaults_can_be_mended_one_at_a_time() {
    let world = World::new();
    world.file(SETTINGS, "agent-presets: { default: gone }\nagent-default-model: { provider: nope }\n");
    let page = Page::start(&world);
    default(&page, "preset")["fault"].to_string().has("no preset `gone`");
    save(&page, &[("agent-presets.default", json!("readonly"))]).unwrap();
    default(&page, "model")["fault"].to_string().has("`nope`");
    save(&page, &[("agent-default-model.provider", json!("deepseek-official"))]).unwrap();
    assert_eq!(
        [default(&page, "model")["fault"].take(), default(&page, "preset")["fault"].take()],
        [(); 2].map(|()| Value::Null)
    );
    assert_eq!(default(&page, "permission")["narrowedTo"], "read-only");
}

#[test]
fn a_default_preset_that_breaks_while_in_use_can_be_replaced() {
    let world = World::new();
    let rows = "../dsh/.agent-presets/mine/agent.cordis.yml";
    world.file(rows, "[]");
    world.file(SETTINGS, "agent-presets: { default: mine }");
    let page = Page::start(&world);
    assert_eq!(default(&page, "preset")["fault"], Value::Null);
    world.file(rows, "- name: [");
    page.get("/api/settings")["fault"].as_str().unwrap().has_path("mine/agent.cordis.yml");
    save(&page, &[("agent-presets.default", json!("standard"))]).unwrap();
    assert_eq!(page.get("/api/settings")["fault"], Value::Null);
    assert_eq!(page.get("/api/menu")["choices"]["preset"], "standard");
}

#[test]
fn a_key_from_a_dotenv_file_is_not_reported_as_removed() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.file(".env", "DEEPSEEK_API_KEY=sk-in-dotenv\n");
    let page = Page::start(&world);
    let store = |key: Value| page.try_call("PUT /api/keys/DEEPSEEK_API_KEY", key);
    let dotenv = || {
        let settings = page.get("/api/settings");
        let key = settings["keys"].as_array().unwrap().iter().find(|key| key["name"] == "DEEPSEEK_API_KEY");
        key.unwrap()["dotenv"].clone()
    };
    store(Value::Null).unwrap_err().has_path("workspace/.env");
    store(json!("sk-stored")).unwrap();
    assert_eq!(dotenv(), Value::Null);
    store(Value::Null).unwrap();
    assert_eq!(dotenv(), json!(world.path(".env")));
}
