//! Builds JSON request bodies from parts that are already serialised.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Budgets, Quirks};

/// The settings for one request, resolved from its route and the model's configuration.
#[derive(Clone, Copy)]
pub(super) struct RequestOptions<'a> {
    pub quirks: Quirks,
    /// The reasoning effort as it is sent to the provider. `None` asks for no thinking.
    pub effort: Option<&'a str>,
    pub budgets: Budgets,
    /// `None` leaves the limit to the provider.
    pub max_tokens: Option<u64>,
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("wire types have only string keys")
}

/// Replaces invalid arguments with `{}`. A server that parses the history, as llama.cpp does, would otherwise
/// reject every later request.
pub(super) fn replayable_arguments(arguments: &str) -> &str {
    if serde_json::from_str::<Map<String, Value>>(arguments).is_ok() { arguments } else { "{}" }
}

/// Appends an array field to a serialised, non-empty JSON object.
pub(super) fn add_array(object: &mut Vec<u8>, name: &str, items: &[&[u8]]) {
    object.pop();
    for part in [",\"", name, "\":["] {
        object.extend_from_slice(part.as_bytes());
    }
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            object.push(b',');
        }
        object.extend_from_slice(item);
    }
    object.extend_from_slice(b"]}");
}
