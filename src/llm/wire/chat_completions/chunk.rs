//! One event of a Chat Completions stream. Gateways leave out or null any field.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::llm::Usage;

#[derive(Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Option<WireUsage>,
    pub error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Choice<'a> {
    #[serde(borrow)]
    pub delta: Option<WireDelta<'a>>,
    #[serde(borrow, default)]
    pub finish_reason: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct WireDelta<'a> {
    pub content: Text<'a>,
    pub reasoning_content: Text<'a>,
    /// What some gateways call `reasoning_content`. Others send both.
    pub reasoning: Text<'a>,
    pub reasoning_details: Value,
    pub tool_calls: Option<Vec<CallPiece<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct CallPiece<'a> {
    pub index: Option<i64>,
    pub id: Text<'a>,
    pub function: Option<FunctionPiece<'a>>,
    pub extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct FunctionPiece<'a> {
    pub name: Text<'a>,
    pub arguments: Text<'a>,
}

/// A string for which absent, null and empty all mean the same.
#[derive(Default, Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] Option<Borrowed<'a>>);

/// Serde borrows a `Cow` only when it is a field of its own.
#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

impl Text<'_> {
    pub(super) fn get(&self) -> Option<&str> {
        self.0.as_ref().map(|text| &*text.0).filter(|text| !text.is_empty())
    }
}

#[derive(Deserialize)]
pub(super) struct WireUsage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_cache_hit_tokens: Option<u64>,
    prompt_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
}

#[derive(Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

impl From<WireUsage> for Usage {
    fn from(wire: WireUsage) -> Self {
        let cached =
            wire.prompt_cache_hit_tokens.or_else(|| wire.prompt_tokens_details?.cached_tokens).unwrap_or(0);
        Self {
            input_tokens: wire.prompt_tokens.unwrap_or(0).saturating_sub(cached),
            output_tokens: wire.completion_tokens.unwrap_or(0),
            cache_read_tokens: cached,
            cache_write_tokens: 0,
            reasoning_tokens: wire.completion_tokens_details.and_then(|it| it.reasoning_tokens).unwrap_or(0),
            estimated: false,
        }
    }
}
