//! Providers that take more than a key. Each has a `baseURL` on loopback, as has each token server.

mod azure;
mod codex;
mod login;
mod vertex;

use serde_json::{Value, json};

use crate::support::*;

/// A world whose default model is `model` of `provider`. `$URL` in `config` is the fake model's address.
fn using(provider: &str, model: &str, config: &Value) -> World {
    let world = World::new();
    let patch = json!([
        { "id": "llm-pi-ai", "config": { "providers": { provider: config } } },
        { "id": "agent-default-model", "config": { "provider": provider, "model": model } },
    ]);
    let patch = patch.to_string().replace("$URL", &world.model.url());
    world.patch(&patch)
}

/// The field `name` of a query, or of the form in a request's body.
fn form_field(text: &str, name: &str) -> String {
    let mut fields = url::form_urlencoded::parse(text.rsplit(['\n', '?']).next().unwrap().as_bytes());
    fields.find(|(key, _)| key == name).map(|(_, value)| value.into_owned()).unwrap_or_default()
}

fn bearers(world: &World) -> Vec<String> {
    world.model.requests().iter().map(|it| it.headers["authorization"].replace("Bearer ", "")).collect()
}

const FAN_OUT: &str = "export const meta = { name: 'fan', description: 'Fan out' }\n\
                       return await parallel([1, 2, 3, 4, 5, 6].map((n) => () => agent(`Task ${n}`)))";
