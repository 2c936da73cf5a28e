//! Assembles a reply from streamed Anthropic Messages events.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::REDACTED;
use crate::base::{Code, Failure};
use crate::llm::events::{Assembler, check_size, malformed, normalize_calls};
use crate::llm::{Block, Delta, Reply, Sink, ToolCall, Usage, refusal};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    MessageStart {
        message: Opening,
    },
    ContentBlockStart {
        index: u64,
        content_block: Part,
    },
    ContentBlockDelta {
        index: u64,
        delta: Part,
    },
    MessageDelta {
        delta: Ending,
        usage: Option<WireUsage>,
    },
    MessageStop,
    Error,
    /// Pings, the ends of blocks, and whatever is added to the protocol.
    #[serde(other)]
    Other,
}

/// The start of a block, or more of it.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    #[serde(alias = "text_delta")]
    Text {
        text: Option<String>,
    },
    #[serde(alias = "thinking_delta", alias = "signature_delta")]
    Thinking {
        thinking: Option<String>,
        signature: Option<String>,
    },
    RedactedThinking {
        data: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Option<Value>,
    },
    InputJsonDelta {
        partial_json: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Opening {
    usage: Option<WireUsage>,
}

#[derive(Deserialize)]
struct Ending {
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
struct WireUsage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Assembly {
    /// `None` for a kind of block that is not kept.
    blocks: Vec<Option<Block>>,
    /// Maps a stream index to its latest position in `blocks`. A reused index starts a new block.
    places: HashMap<u64, usize>,
    bytes: usize,
    usage: Usage,
    stop_reason: Option<String>,
    done: bool,
}

impl Assembler for Assembly {
    fn push(&mut self, data: &str, sink: Sink<'_>) -> Result<(), Failure> {
        if matches!(data.trim(), "" | "[DONE]") {
            return Ok(());
        }
        match serde_json::from_str(data).map_err(malformed)? {
            Event::MessageStart { message } => self.count(message.usage),
            Event::ContentBlockStart { index, content_block } => {
                self.bytes += data.len();
                self.places.insert(index, self.blocks.len());
                self.blocks.push(open(&content_block));
                self.extend(index, content_block, sink)?;
            }
            Event::ContentBlockDelta { index, delta } => self.extend(index, delta, sink)?,
            Event::MessageDelta { delta, usage } => {
                self.stop_reason = delta.stop_reason.or(self.stop_reason.take());
                self.count(usage);
            }
            Event::MessageStop => self.done = true,
            Event::Error => return Err(refusal::failure(None, data)),
            Event::Other => {}
        }
        check_size("a reply", self.bytes)
    }

    fn size(&self) -> usize {
        self.bytes
    }

    fn has_ending(&self) -> bool {
        self.stop_reason.is_some()
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn finish(self) -> Result<Reply, Failure> {
        let fail = |code, message: &str| Err(Failure::new(code, message));
        let truncated = match self.stop_reason.as_deref() {
            None if !self.done => return fail(Code::StreamClosed, "the stream ended before the reply did"),
            Some("refusal") => {
                return fail(Code::ContentFilter, "the provider refused to go on with the reply");
            }
            Some("model_context_window_exceeded") => {
                return fail(Code::ContextWindowExceeded, "the reply ran past the model's context window");
            }
            reason => reason == Some("max_tokens"),
        };
        let mut content: Vec<_> =
            self.blocks.into_iter().flatten().filter(|block| !is_blank(block)).collect();
        normalize_calls(&mut content)?;
        if content.is_empty() && !truncated {
            return fail(Code::EmptyResponse, "the model's reply was empty");
        }
        Ok(Reply { content, usage: self.usage, truncated, payload: None })
    }
}

impl Assembly {
    fn extend(&mut self, index: u64, part: Part, sink: Sink<'_>) -> Result<(), Failure> {
        let place = *self.places.get(&index).ok_or_else(|| malformed("a block has no start"))?;
        let block = &mut self.blocks[place];
        let mut append = |text: &mut String, more: &str| {
            self.bytes += more.len();
            text.push_str(more);
        };
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        match (block, part) {
            (Some(Block::Text { text }), Part::Text { text: more }) => {
                if let Some(more) = given(more) {
                    append(text, &more);
                    sink(Delta::Text(&more));
                }
            }
            (Some(Block::Reasoning { text, signature }), Part::Thinking { thinking, signature: signed }) => {
                if let Some(more) = given(thinking) {
                    append(text, &more);
                    sink(Delta::Reasoning(&more));
                }
                if let Some(more) = given(signed) {
                    append(signature.get_or_insert_default(), &more);
                }
            }
            (Some(Block::ToolCall(call)), Part::InputJsonDelta { partial_json }) => {
                append(&mut call.arguments, &partial_json);
            }
            _ => {}
        }
        Ok(())
    }

    /// Counts are totals so far, and an event may leave any of them out.
    fn count(&mut self, wire: Option<WireUsage>) {
        let Some(wire) = wire else { return };
        for (count, stated) in [
            (&mut self.usage.input_tokens, wire.input_tokens),
            (&mut self.usage.output_tokens, wire.output_tokens),
            (&mut self.usage.cache_read_tokens, wire.cache_read_input_tokens),
            (&mut self.usage.cache_write_tokens, wire.cache_creation_input_tokens),
        ] {
            *count = stated.unwrap_or(*count);
        }
    }
}

fn open(part: &Part) -> Option<Block> {
    Some(match part {
        Part::Text { .. } => Block::text(""),
        Part::Thinking { .. } => Block::Reasoning { text: String::new(), signature: None },
        Part::RedactedThinking { data } => {
            Block::Reasoning { text: String::new(), signature: Some(format!("{REDACTED}{data}")) }
        }
        Part::ToolUse { id, name, input } => {
            // Some gateways send the arguments whole, here.
            let whole = input.as_ref().filter(|input| input.as_object().is_some_and(|keys| !keys.is_empty()));
            let arguments = whole.map(Value::to_string).unwrap_or_default();
            Block::ToolCall(ToolCall { id: id.clone(), name: name.clone(), arguments })
        }
        Part::InputJsonDelta { .. } | Part::Other => return None,
    })
}

fn is_blank(block: &Block) -> bool {
    matches!(block, Block::Text { text } | Block::Reasoning { text, signature: None } if text.is_empty())
}
