//! Talking to models: conversations, wire dialects, HTTP endpoints and retries.

mod body;
mod cache;
mod call_ids;
mod endpoint;
mod events;
mod family;
mod fingerprint;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod health;
mod image;
mod key;
mod limiter;
mod message;
mod model;
mod payload;
mod price;
mod prompt_cache;
mod provider;
mod quirks;
pub(crate) mod refusal;
mod replay;
mod request;
mod retry;
mod schema;
mod signer;
mod wait;
mod width;
mod wire;

pub(crate) use endpoint::Endpoint;
pub(crate) use fingerprint::Fingerprint;
pub(crate) use image::Image;
pub(crate) use key::Key;
pub(crate) use message::*;
pub(crate) use model::Model;
pub(crate) use payload::Payload;
pub(crate) use price::{Price, Rates};
pub(crate) use provider::{Caller, Provider};
pub(crate) use quirks::{Budgets, Caching, Dialect, Quirks, Retention, SchemaRules, Thinking};
pub(crate) use request::*;
pub(crate) use retry::RetryPolicy;
pub(crate) use signer::Signer;
pub(crate) use wait::describe_wait;
pub(crate) use wire::anthropic::VERSION as ANTHROPIC_VERSION;
