//! Other programs as children: qdsh itself over ACP, a script that stands in for each protocol, and the real ones.

mod protocols;
mod real;
mod tool;
mod workflows;

use serde_json::{Value, json};

use crate::support::*;

const QDSH: &str = env!("CARGO_BIN_EXE_qdsh");

/// The row of a provider, and that of its tool, `delegate`.
fn rows(provider: &str, config: Value) -> String {
    json!([{ "insert": [
        { "id": "program", "name": format!("@deepseek-ai/dsh-subagent-{provider}"), "config": config },
        { "id": "delegate", "name": "@deepseek-ai/dsh-tool-subagent",
          "config": { "provider": provider, "toolName": "delegate", "maxDepth": "provider-managed" } },
    ] }])
    .to_string()
}

/// The provider `acp` is qdsh, which asks the same fake model.
fn with_qdsh() -> World {
    let config = json!({ "command": QDSH, "args": ["acp"], "env": { "DEEPSEEK_API_KEY": API_KEY } });
    World::new().patch(&rows("acp", config))
}

fn delegate(prompt: &str) -> Reply {
    call("delegate", json!({ "description": "A task", "prompt": prompt }))
}

/// The parent hands over a task and answers with the result. The child takes `steps`.
#[track_caller]
fn delegate_steps(world: &World, flags: &[&str], steps: Vec<Reply>) -> String {
    world.model.answers(move |request| match (request.tool_names().contains(&"delegate"), request.step()) {
        (true, 0) => delegate("The inner task."),
        (true, _) => echo(),
        (false, step) => steps[step].clone(),
    });
    world.run(&[&["headless", "The outer task."], flags].concat()).ok().stdout.clone()
}
