//! JSON bodies put together from parts that are serialised already.

use serde::Serialize;

use super::{Budgets, Quirks};

/// What an endpoint has settled for one request.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub quirks: Quirks,
    /// As it is spelt on the wire. `None` asks for no thinking.
    pub effort: Option<&'a str>,
    pub budgets: Budgets,
    /// `None` leaves the limit to the provider.
    pub max_tokens: Option<u64>,
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("wire types have only string keys")
}

/// Adds a member to a serialised object that has others.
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
