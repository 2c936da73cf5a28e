//! One event of a Responses stream. Its `type` says which of the members it has.

use serde::Deserialize;
use serde_json::Value;

use crate::llm::Usage;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    #[serde(rename = "type")]
    pub kind: String,
    pub output_index: Option<u64>,
    pub delta: Value,
    pub arguments: Value,
    pub item: Value,
    pub response: Value,
    pub error: Value,
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The member `key` of each of `parts`, joined by `separator`.
pub(super) fn joined(parts: &Value, key: &str, separator: &str) -> String {
    list(parts).iter().filter_map(|part| part[key].as_str()).collect::<Vec<_>>().join(separator)
}

/// The server's `input_tokens` includes what was read from the cache and written to it.
pub(super) fn usage(wire: &Value) -> Usage {
    let count = |path| wire.pointer(path).and_then(Value::as_u64).unwrap_or(0);
    let cache_read_tokens = count("/input_tokens_details/cached_tokens");
    let cache_write_tokens = count("/input_tokens_details/cache_write_tokens");
    Usage {
        input_tokens: count("/input_tokens")
            .saturating_sub(cache_read_tokens)
            .saturating_sub(cache_write_tokens),
        output_tokens: count("/output_tokens"),
        cache_read_tokens,
        cache_write_tokens,
        reasoning_tokens: count("/output_tokens_details/reasoning_tokens"),
        estimated: false,
    }
}
