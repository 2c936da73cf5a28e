//! JSON from a user or a model, which may end up inside a line of a log.

use serde::de::Error;
use serde_json::Value;

/// serde_json reads no more than 127 levels, and a log needs a few of them for the line around the value.
const MAX_DEPTH: usize = 100;

pub(crate) fn parse_json(text: &str) -> serde_json::Result<Value> {
    let too_deep = || Error::custom(format_args!("it nests over {MAX_DEPTH} levels; flatten it"));
    match serde_json::from_str(text) {
        Ok(value) if depth(&value) > MAX_DEPTH => Err(too_deep()),
        Err(error) if error.to_string().starts_with("recursion limit") => Err(too_deep()),
        parsed => parsed,
    }
}

fn depth(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(members) => members.values().map(depth).max(),
        _ => return 0,
    };
    1 + deepest.unwrap_or(0)
}
