//! Model providers: requests, streams, retries and settings.

mod bedrock;
mod caching;
mod catalog;
mod configuration;
mod deepseek;
mod endings;
mod errors;
mod gateways;
mod history;
mod long_session;
mod makers;
mod model_list;
mod real_model;
mod responses;
mod signin;
mod socks;

use crate::support::World;

/// A world whose provider retries at once.
fn impatient() -> World {
    World::new().patch("- id: llm-deepseek\n  config: { retryPolicy: { backoff: { initialDelayMs: 1 } } }")
}

/// The failure that ended the only session's last turn.
fn failure_of(world: &World) -> serde_json::Value {
    let end = world.session_log().into_iter().rfind(|line| line["type"] == "turn/end");
    end.expect("the end of a turn")["data"]["reason"]["error"].clone()
}
