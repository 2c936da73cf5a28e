//! A real model behind a server. `CONTRIBUTING.md` says how to run these.

use std::time::Duration;

use serde_json::json;

use crate::support::*;

/// A small model on a CPU reads a few tokens a second.
const TIMEOUT: Duration = Duration::from_secs(900);

const PRESET: &str = "
- id: persona
  name: '@deepseek-ai/dsh-persona'
  config: { prefix: You are a helpful assistant., complete: true, includeRuntimeContext: false }
";

/// Runs qdsh with a one-line prompt and only the tools of `rows`.
fn run(world: &World, rows: &str, args: &[&str]) -> Run {
    let url = std::env::var("QDSH_TEST_BASE_URL").expect("QDSH_TEST_BASE_URL names the server");
    let model = std::env::var("QDSH_TEST_MODEL").unwrap_or_else(|_| "any".to_owned());
    let api = std::env::var("QDSH_TEST_API").unwrap_or_else(|_| "openai-completions".to_owned());
    let provider = json!({ "api": api, "baseURL": url, "models": [{ "id": model, "maxTokens": 200 }] });
    world.file(
        "../dsh/settings.json",
        json!({ "llm-pi-ai": { "providers": { "local": provider } } }).to_string(),
    );
    world.file("../dsh/.agent-presets/small/agent.cordis.yml", [PRESET, rows].concat());
    let flags = ["--preset", "small", "--model", &format!("local/{model}")];
    world.spawn(&[args, &flags].concat()).wait_at_most(TIMEOUT)
}

#[test]
#[ignore = "needs a model server at QDSH_TEST_BASE_URL"]
fn a_task_uses_a_tool_and_answers_from_its_result() {
    let world = World::new();
    world.file("note.txt", "The password is marmalade.\n");
    let rows = "- { id: tool-fs, name: '@deepseek-ai/dsh-tool-fs' }";
    run(&world, rows, &["headless", "Read the file note.txt and tell me the password."])
        .ok()
        .stdout
        .has("marmalade");
}

#[test]
#[ignore = "needs a model server at QDSH_TEST_BASE_URL"]
fn a_workflow_gets_answers_that_match_a_schema() {
    let world = World::new();
    world.file(
        "flow.js",
        "const schema = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
        return pipeline(['France', 'Japan'], land => agent(`What is the capital of ${land}?`, { schema }))",
    );
    let answers = run(&world, "", &["workflow", "run", "flow.js"]).ok().json();
    assert_eq!(answers, json!([{ "city": "Paris" }, { "city": "Tokyo" }]));
}
