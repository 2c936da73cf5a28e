//! Providers that are added in the page: each key and header reaches its own server, and no other.

use serde_json::{Value, json};

use crate::support::*;

fn server() -> Site {
    Site::serving("application/json", r#"{ "data": [{ "id": "small" }] }"#)
}

fn last_request(site: &Site) -> String {
    site.seen.lock().last().unwrap().clone()
}

fn save(page: &Page, name: &str, is_new: bool, site: &Site, key: Option<&str>) -> Result<Value, String> {
    let form = json!({ "isNew": is_new, "api": "openai-completions", "baseURL": site.url(), "key": key });
    page.try_call(&format!("PUT /api/providers/{name}"), form)
}

fn with_gateway(site: &Site, rest: &str) -> World {
    let world = World::new();
    let gateway = format!("{{ api: openai-completions, baseURL: '{}', {rest} }}", site.url());
    world.file("../dsh/settings.yaml", format!("llm-pi-ai:\n  providers:\n    gateway: {gateway}\n"));
    world
}

#[test]
fn providers_with_similar_names_each_keep_their_own_key() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    let page = Page::start(&world);
    page.call("PUT /api/keys/DEEPSEEK_API_KEY", json!("sk-official"));
    let names = ["deepseek", "openai", "my-llm", "my.llm", "MY_LLM", "%E4%B8%80", "%E4%BA%8C"];
    let sites = names.map(|_| server());
    for (index, (name, site)) in names.iter().zip(&sites).enumerate() {
        save(&page, name, true, site, Some(&format!("sk-number-{index}"))).unwrap();
    }
    let settings = page.get("/api/settings");
    for (index, (name, site)) in settings["providers"].as_object().unwrap().keys().zip(&sites).enumerate() {
        assert_eq!(page.call("POST /api/discover", json!({ "provider": name })), json!(["small"]));
        last_request(site).has(&format!("Bearer sk-number-{index}"));
    }
    settings.to_string().lacks("sk-number");
    save(&page, "my-llm", true, &sites[0], None).unwrap_err().has("already a provider");
    world.turn([done()]).ok();
    assert_eq!(world.model.requests()[0].headers["authorization"], "Bearer sk-official");
}

#[test]
fn a_key_is_not_carried_to_another_server() {
    let (world, first, second) = (World::new().env("OPENAI_API_KEY", "sk-for-openai"), server(), server());
    let page = Page::start(&world);
    save(&page, "openai", true, &first, None).unwrap_err().has("OPENAI_API_KEY");
    let borrowing =
        json!({ "api": "openai-completions", "baseURL": first.url(), "apiKeyEnv": "DEEPSEEK_API_KEY" });
    let edit = json!([{ "path": ["llm-pi-ai", "providers", "mine"], "value": borrowing }]);
    page.try_call("PATCH /api/settings", edit).unwrap_err().has("the key of another server");
    page.try_call("POST /api/discover", borrowing).unwrap_err().has("not the key of this server");
    assert!(first.seen.lock().is_empty());

    save(&page, "mine", true, &first, Some("sk-for-first")).unwrap();
    save(&page, "mine", false, &second, None).unwrap_err().has("paste the key for the new server");
    page.call("POST /api/discover", json!({ "provider": "mine", "baseURL": second.url() }));
    last_request(&second).lacks("sk-for-first");
    save(&page, "mine", false, &second, Some("sk-for-second")).unwrap();
    page.call("POST /api/discover", json!({ "provider": "mine" }));
    last_request(&second).has("Bearer sk-for-second");
}

#[test]
fn a_new_key_for_a_provider_that_shared_one_leaves_the_shared_one_alone() {
    let site = server();
    let world = with_gateway(&site, "apiKeyEnv: GROQ_API_KEY");
    world.file("../dsh/.credentials.yaml", "GROQ_API_KEY: sk-for-groq\n");
    let page = Page::start(&world);
    save(&page, "gateway", false, &site, Some("sk-of-its-own")).unwrap();
    world.text("../dsh/.credentials.yaml").has("GROQ_API_KEY: sk-for-groq");
    page.call("POST /api/discover", json!({ "provider": "gateway" }));
    last_request(&site).has("Bearer sk-of-its-own");
}

#[test]
fn a_refused_provider_stores_no_key() {
    let world = World::new();
    let page = Page::start(&world);
    for address in [json!("localhost:11434/v1"), json!("example.com/v1"), Value::Null] {
        let form =
            json!({ "isNew": true, "api": "openai-completions", "baseURL": address, "key": "sk-unused" });
        page.try_call("PUT /api/providers/mine", form).unwrap_err().has("URL");
    }
    assert!(!world.exists("../dsh/.credentials.yaml") && !world.exists("../dsh/settings.yaml"));
}

#[test]
fn asking_for_models_sends_the_saved_headers_to_their_server_alone() {
    let (site, other) = (Site::serving("application/json", r#"{ "data": null }"#), server());
    let world = with_gateway(&site, "headers: { X-Team: blue-4711 }");
    let page = Page::start(&world);
    let ask = |site: &Site| {
        page.call("POST /api/discover", json!({ "provider": "gateway", "baseURL": site.url() }))
    };
    assert_eq!(ask(&site), json!([]));
    last_request(&site).has("x-team: blue-4711");
    ask(&other);
    last_request(&other).lacks("blue-4711");
    save(&page, "gateway", false, &other, None).unwrap_err().has("`headers`");
    for route in ["/api/settings", "/api/inspect"] {
        page.get(route).to_string().lacks("blue-4711");
    }
}
