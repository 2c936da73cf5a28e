//! Talking to models: conversations, wire dialects, HTTP endpoints and retries.

mod body;
mod cache;
mod chat;
mod endpoint;
mod events;
mod failure;
mod fingerprint;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod http;
mod image;
mod key;
mod limiter;
mod message;
mod messages;
mod model;
mod provider;
mod proxy;
mod quirks;
pub(crate) mod refusal;
mod request;
mod retry;

pub(crate) use endpoint::Endpoint;
pub(crate) use failure::{Failure, code};
pub(crate) use fingerprint::Fingerprint;
pub(crate) use http::{Http, transport};
pub(crate) use image::Image;
pub(crate) use key::Key;
pub(crate) use message::*;
pub(crate) use messages::VERSION as ANTHROPIC_VERSION;
pub(crate) use model::Model;
pub(crate) use provider::Provider;
pub(crate) use quirks::{Budgets, Dialect, Quirks, Retention, Thinking};
pub(crate) use request::*;
pub(crate) use retry::RetryPolicy;
