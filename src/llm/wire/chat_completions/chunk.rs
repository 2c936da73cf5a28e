//! One event of a Chat Completions stream. Gateways leave out or null any field.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::text::Text;
use crate::llm::Usage;

#[derive(Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Option<WireUsage>,
    pub x_groq: Option<Groq>,
    pub error: Option<IgnoredAny>,
    /// `error` for an error of vLLM, which has no wrapper.
    #[serde(borrow, default)]
    pub object: Text<'a>,
}

#[derive(Deserialize)]
pub(super) struct Groq {
    pub usage: Option<WireUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Choice<'a> {
    pub delta: Option<WireDelta<'a>>,
    pub finish_reason: Text<'a>,
    /// The reason that the provider behind OpenRouter gave.
    pub native_finish_reason: Text<'a>,
    /// Where Moonshot puts it.
    pub usage: Option<WireUsage>,
    pub error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct WireDelta<'a> {
    pub content: Text<'a>,
    pub reasoning_content: Text<'a>,
    /// What some gateways call `reasoning_content`. Others send both.
    pub reasoning: Text<'a>,
    pub reasoning_details: Value,
    pub reasoning_text: Text<'a>,
    pub refusal: Text<'a>,
    pub tool_calls: Option<Vec<CallPiece<'a>>>,
    /// The form that came before `tool_calls`.
    pub function_call: Option<FunctionPiece<'a>>,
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

/// Providers have several names for most counts, and some send more than one.
#[derive(Deserialize)]
pub(super) struct WireUsage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_cache_hit_tokens: Option<u64>,
    cached_tokens: Option<u64>,
    num_cached_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
    prompt_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
}

#[derive(Default, Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

impl From<WireUsage> for Usage {
    fn from(wire: WireUsage) -> Self {
        let most = |counts: &[Option<u64>]| counts.iter().flatten().copied().max().unwrap_or(0);
        let (input, output) = (
            wire.prompt_tokens_details.unwrap_or_default(),
            wire.completion_tokens_details.unwrap_or_default(),
        );
        let read = most(&[
            input.cached_tokens,
            wire.prompt_cache_hit_tokens,
            wire.cached_tokens,
            wire.num_cached_tokens,
            wire.cache_read_input_tokens,
        ]);
        let written = most(&[
            input.cache_write_tokens,
            input.cache_creation_input_tokens,
            wire.cache_creation_input_tokens,
        ]);
        let prompt = wire.prompt_tokens.unwrap_or(0);
        // Gemini and xAI bill reasoning as output, but count it only in the total.
        let beyond_prompt =
            wire.total_tokens.filter(|_| prompt > 0).map(|total| total.saturating_sub(prompt));
        Self {
            input_tokens: prompt.saturating_sub(read).saturating_sub(written),
            output_tokens: most(&[wire.completion_tokens, beyond_prompt]),
            cache_read_tokens: read,
            cache_write_tokens: written,
            reasoning_tokens: most(&[output.reasoning_tokens, wire.reasoning_tokens]),
            estimated: false,
        }
    }
}
