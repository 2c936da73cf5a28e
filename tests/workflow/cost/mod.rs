//! What a run costs, and the limits on that.

mod limits;
mod prices;

use serde_json::{Value, json};

use crate::support::*;

const ON_DEAR: [&str; 4] = ["--model", "gate/dear", "--run-id", "r"];

/// `dear` takes a dollar for 10,000 tokens in, 100,000 from the cache or 1,000 out. `cheap` takes a tenth of that,
/// and `unpriced` has no price.
fn priced(world: World) -> World {
    let models = json!([
        { "id": "dear", "cost": { "input": 100, "cacheRead": 10, "output": 1000 } },
        { "id": "cheap", "cost": { "input": 10, "cacheRead": 1, "output": 100 } },
        { "id": "unpriced" },
    ]);
    let gate = json!({ "api": "openai-completions", "baseURL": world.model.url(), "models": models });
    world.file("../dsh/settings.yaml", json!({ "llm-pi-ai": { "providers": { "gate": gate } } }).to_string());
    world
}

fn with_plugin(world: World, body: &str) -> World {
    let plugin = world.file("../plugin.mjs", format!("export function apply(ctx) {{ {body} }}"));
    world.patch(&json!([{ "insert": [{ "id": "mine", "name": plugin }] }]).to_string())
}

fn routed_to(model: &str) -> World {
    let router =
        format!("ctx.on('agent/request', async (_, next) => ({{ ...await next(), model: '{model}' }}))");
    with_plugin(priced(World::new()), &router)
}

fn fan_out(count: usize) -> String {
    format!("return parallel(Array.from({{ length: {count} }}, (_, n) => () => agent('item ' + n)))")
}

#[track_caller]
fn run(world: &World, script: &str, flags: &[&str]) -> Run {
    world.workflow(script, &[&ON_DEAR, flags].concat())
}

#[track_caller]
fn report(world: &World) -> Value {
    world.run(&["workflow", "show", "r", "--json"]).ok().json()
}

#[track_caller]
fn assert_dollars(actual: &Value, expected: f64) {
    assert!(
        actual.as_f64().is_some_and(|actual| (actual - expected).abs() < 1e-9),
        "{actual} for {expected}"
    );
}
