//! Why a reply ended, and whether that makes it an answer. Gateways pass on each other's reasons, so all dialects
//! share one table.

use super::events::{malformed, normalize_calls};
use super::markup::has_raw_tool_call;
use super::{Block, Reply, Usage};
use crate::base::{Code, Failure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Complete,
    ToolCalls,
    OutputLimit,
    Overflow,
    Filtered,
    /// The server gave up, and may do better next time.
    Abandoned,
    Malformed,
    Unknown,
}

fn kind_of(reason: &str) -> Kind {
    // Gemini writes `content_filter: RECITATION`, with the more exact part last.
    let mut kinds = reason.rsplit(':').map(|part| match &*part.trim().to_ascii_lowercase() {
        "stop" | "end_turn" | "stop_sequence" | "end" | "eos" | "eos_token" | "complete" | "completed"
        | "normal" => Kind::Complete,
        "tool_calls" | "tool_call" | "tool_use" | "function_call" => Kind::ToolCalls,
        "length" | "max_tokens" | "max_output_tokens" => Kind::OutputLimit,
        "model_context_window_exceeded" | "model_length" | "context_length_exceeded" => Kind::Overflow,
        "content_filter"
        | "content_filtered"
        | "refusal"
        | "sensitive"
        | "safety"
        | "recitation"
        | "blocklist"
        | "prohibited_content"
        | "spii"
        | "language"
        | "image_safety"
        | "model_armor"
        | "guardrail_intervened"
        | "error_toxic" => Kind::Filtered,
        "abort"
        | "aborted"
        | "cancelled"
        | "error"
        | "insufficient_system_resource"
        | "network_error"
        | "other"
        | "pause_turn"
        | "repetition"
        | "timeout" => Kind::Abandoned,
        "function_call_filter"
        | "malformed_function_call"
        | "malformed_response"
        | "malformed_model_output"
        | "malformed_tool_use"
        | "unexpected_tool_call"
        | "too_many_tool_calls"
        | "schema_enforcement_failed" => Kind::Malformed,
        _ => Kind::Unknown,
    });
    kinds.find(|kind| *kind != Kind::Unknown).unwrap_or(Kind::Unknown)
}

/// The reason that a stream has given for its end, so far.
#[derive(Default)]
pub(super) struct Ending {
    reason: Option<String>,
    /// The provider's own words on a refusal.
    pub explanation: String,
}

impl Ending {
    /// Takes a reason. A later one replaces only a good one, since gateways add a `stop` after anything.
    pub(super) fn note(&mut self, reason: &str) {
        let is_blank = matches!(reason, "" | "null" | "FINISH_REASON_UNSPECIFIED");
        let is_open =
            self.reason.as_deref().is_none_or(|old| matches!(kind_of(old), Kind::Complete | Kind::ToolCalls));
        if is_open && !is_blank {
            self.reason = Some(reason.to_owned());
        }
    }

    /// Takes the reason of the server behind a gateway, if it is a known failure. The gateway may call that `stop`.
    pub(super) fn note_upstream(&mut self, reason: &str) {
        if matches!(kind_of(reason), Kind::Filtered | Kind::Abandoned | Kind::Malformed | Kind::Overflow) {
            self.note(reason);
        }
    }

    pub(super) fn is_stated(&self) -> bool {
        self.reason.is_some()
    }

    /// The reply, if it ended in a way that is known to be good.
    pub(super) fn conclude(self, mut content: Vec<Block>, usage: Usage) -> Result<Reply, Failure> {
        let Some(reason) = self.reason else {
            return Err(Failure::new(Code::StreamClosed, "the stream ended before the reply did"));
        };
        let fail = |code, what: &str| {
            let colon = if self.explanation.is_empty() { "" } else { ": " };
            Err(Failure::new(code, format!("{what} ({reason}){colon}{}", self.explanation)))
        };
        let kind = kind_of(&reason);
        match kind {
            Kind::Overflow => {
                return fail(Code::ContextWindowExceeded, "the reply ran past the model's context window");
            }
            Kind::Filtered => {
                return fail(Code::ContentFilter, "the provider refused to go on with the reply");
            }
            Kind::Abandoned => return fail(Code::Server, "the provider abandoned the reply"),
            Kind::Malformed => return fail(Code::MalformedResponse, "the model's reply was malformed"),
            Kind::Unknown => return fail(Code::InvalidResponse, "the reply ended for an unknown reason"),
            Kind::OutputLimit => {}
            _ if content.is_empty() => {
                return Err(Failure::new(Code::EmptyResponse, "the model's reply was empty"));
            }
            _ if has_calls(&content) => {}
            Kind::ToolCalls => {
                return Err(malformed(format_args!("it ended with `{reason}`, and had no call")));
            }
            Kind::Complete => check_markup(&content)?,
        }
        normalize_calls(&mut content)?;
        Ok(Reply { content, usage, truncated: kind == Kind::OutputLimit, payload: None })
    }
}

/// Fails for a reply that makes no call, and has the notation of one in its text.
pub(super) fn check_markup(content: &[Block]) -> Result<(), Failure> {
    if !has_calls(content) && last_words(content).is_some_and(has_raw_tool_call) {
        return Err(malformed("a tool call came as raw markup in the text"));
    }
    Ok(())
}

fn has_calls(content: &[Block]) -> bool {
    content.iter().any(|block| matches!(block, Block::ToolCall(_)))
}

/// The last text, or the last reasoning if there is no text: a call that the server missed may be in either.
fn last_words(content: &[Block]) -> Option<&str> {
    let last = |wants_text: bool| {
        content.iter().rev().find_map(|block| match block {
            Block::Text { text } if wants_text && !text.trim().is_empty() => Some(text.as_str()),
            Block::Reasoning { text, .. } if !wants_text && !text.is_empty() => Some(text.as_str()),
            _ => None,
        })
    };
    last(true).or_else(|| last(false))
}
