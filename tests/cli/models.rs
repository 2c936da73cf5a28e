//! `qdsh models`.

use serde_json::{Value, json};

use crate::support::*;

fn providers(world: &World, words: &[&str]) -> Vec<Value> {
    world.run(&[&["models", "--json"], words].concat()).ok().json()["providers"].as_array().unwrap().clone()
}

#[test]
fn every_row_of_the_catalogue_is_listed_with_sane_figures() {
    let catalogue = include_str!("../../src/features/providers/catalog.txt");
    let rows = catalogue.lines().filter(|line| line.starts_with(char::is_alphabetic));
    let world = World::new();
    world.file("../dsh/settings.yaml", "llm-pi-ai: { providers: { deepseek: {} } }");
    let listed = providers(&world, &[]);
    assert_eq!(listed.len(), rows.count());
    for provider in &listed {
        let name = provider["name"].as_str().unwrap();
        assert_eq!(provider["ready"], name.starts_with("deepseek"), "{provider}");
        let models = provider["models"].as_array().unwrap();
        assert!(!models.is_empty(), "{name}");
        include_str!("../../docs/providers.md").has(&format!("`{name}`"));
        for model in models {
            assert!(model["maxTokens"].as_u64() <= model["contextWindow"].as_u64(), "{model}");
            assert!(model["cost"]["cacheRead"].as_f64() <= model["cost"]["input"].as_f64(), "{model}");
            for effort in model["efforts"].as_array().unwrap() {
                assert!(
                    ["off", "minimal", "low", "medium", "high", "xhigh", "max"].iter().any(|it| effort == it)
                );
            }
        }
    }
}

#[test]
fn it_says_which_providers_have_a_key_and_shows_none() {
    let world = World::new();
    world.file(".env", "GROQ_API_KEY=gsk-secret\n");
    let run = world.run(&["models"]);
    run.ok()
        .stdout
        .has("groq: has a key (GROQ_API_KEY)")
        .has("xai: no API key: XAI_API_KEY")
        .has("deepseek-flash");
    run.stdout.lacks("gsk-secret").lacks(API_KEY);
    world.run(&["models", "--json"]).ok().stdout.lacks("gsk-secret").lacks(API_KEY);
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_provider_or_words_narrow_the_list() {
    let world = World::new();
    let names = |words| providers(&world, words).iter().map(|it| it["name"].clone()).collect::<Vec<_>>();
    assert_eq!(names(&["OpenAI"]), ["openai"]);
    assert_eq!(names(&["--provider", "groq", "oss"]), ["groq"]);
    assert_eq!(names(&["oss", "120B"]), ["groq", "cerebras"]);
    assert!(names(&["no-such-model"]).is_empty());
    world.run(&["models", "no-such-model"]).exits(1).stderr.has("no listed model");
    world.run(&["models", "--provider", "nobody"]).exits(2).stderr.has("no model provider `nobody`");
}

#[test]
fn settings_override_the_figures() {
    let world = World::new();
    world.file(
        "../dsh/settings.yaml",
        "llm-deepseek: { modelOverrides: { deepseek-flash: { cost: { input: 0.15 } } } }\n\
         llm-pi-ai: { providers: { zai: { models: [{ id: glm-5.3, contextWindow: 64000, cost: { input: 0, output: 2, cacheRead: 0, cacheWrite: 3 } }] } } }\n",
    );
    let flash = &providers(&world, &["deepseek-official", "deepseek-flash"])[0]["models"][0];
    assert_eq!(flash["cost"], json!({ "input": 0.15, "output": 1.2, "cacheRead": 0.006, "cacheWrite": 0.3 }));
    let glm = &providers(&world, &["zai"])[0]["models"];
    assert_eq!((&glm[0]["contextWindow"], &glm[1]), (&json!(64000), &Value::Null));
    assert_eq!(glm[0]["cost"], json!({ "input": 0.0, "output": 2.0, "cacheRead": 0.0, "cacheWrite": 3.0 }));
}

#[test]
fn a_bad_price_is_refused() {
    for (cost, cause) in [
        ("{ input: -1, output: 1 }", "cost.input is in dollars per million tokens"),
        ("{ input: 1 }", "needs both `input` and `output`"),
        ("{ input: $1, output: 1 }", "$1"),
        ("{ input: 1, output: 1, cached: 1 }", "cacheRead"),
    ] {
        let entry = format!("modelOverrides: {{ m: {{ cost: {cost} }} }}");
        for settings in [
            format!("llm-deepseek: {{ {entry} }}"),
            format!("llm-pi-ai: {{ providers: {{ groq: {{ {entry} }} }} }}"),
        ] {
            let world = World::new();
            world.file("../dsh/settings.yaml", settings);
            world.run(&["models"]).exits(2).stderr.has(cause);
        }
    }
}

#[test]
fn a_profile_wins_over_a_new_command_and_not_over_an_old_one() {
    let world = World::new();
    let manifest = json!({ "dsh": { "profile": { "bundles": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless"] } } });
    for name in ["models", "doctor"] {
        world.file(&format!("../dsh/profiles/{name}/package.json"), manifest.to_string());
    }
    assert_eq!(world.run(&["models", "a task"]).ok().stdout, "done\n");
    world.run(&["--profile", "headless", "models"]).ok().stdout.has("CONTEXT");
    world.run(&["doctor"]).ok().stdout.has("Faults: 0");
}
