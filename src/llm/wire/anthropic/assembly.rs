//! Assembles a reply from streamed Anthropic Messages events.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::REDACTED;
use crate::base::Failure;
use crate::llm::ending::Ending;
use crate::llm::events::{Assembler, check_size, malformed};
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
        delta: Stop,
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
struct Stop {
    stop_reason: Option<String>,
    #[serde(default)]
    stop_details: Value,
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
    ending: Ending,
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
                self.ending.note(&delta.stop_reason.unwrap_or_default());
                if let Some(explanation) = delta.stop_details["explanation"].as_str() {
                    explanation.clone_into(&mut self.ending.explanation);
                }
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
        self.ending.is_stated()
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn finish(self) -> Result<Reply, Failure> {
        let content = self.blocks.into_iter().flatten().filter(|block| !is_blank(block)).collect();
        self.ending.conclude(content, self.usage)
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
