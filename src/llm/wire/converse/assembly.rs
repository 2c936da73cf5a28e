//! Assembles a reply from ConverseStream events, each given as `{"TYPE": PAYLOAD}`.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use crate::base::Failure;
use crate::llm::ending::Ending;
use crate::llm::events::{Assembler, check_size, malformed};
use crate::llm::wire::anthropic::REDACTED;
use crate::llm::{Block, Delta, Reply, Sink, ToolCall, Usage, refusal};

/// A content block that is still growing. Only a tool call announces its kind, so the first piece tells the others.
#[derive(Default)]
struct Open {
    text: String,
    reasoning: String,
    signature: String,
    /// Decoded, since pieces of base64 cannot be joined.
    redacted: Vec<u8>,
    call: Option<ToolCall>,
}

#[derive(Default)]
pub(super) struct Assembly {
    blocks: Vec<Open>,
    /// Maps the stream index of each block that has not stopped to its position in `blocks`.
    places: HashMap<u64, usize>,
    bytes: usize,
    usage: Option<Usage>,
    ending: Ending,
}

impl Assembler for Assembly {
    fn push(&mut self, data: &str, sink: Sink<'_>) -> Result<(), Failure> {
        let event: Map<String, Value> = serde_json::from_str(data).map_err(malformed)?;
        let Some((kind, payload)) = event.iter().next() else { return Ok(()) };
        let index = || payload["contentBlockIndex"].as_u64().ok_or_else(|| malformed("a block has no index"));
        match kind.as_str() {
            "contentBlockStart" => {
                self.places.remove(&index()?);
                self.bytes += data.len();
                self.block(index()?).call = payload["start"].get("toolUse").map(|start| ToolCall {
                    id: text(&start["toolUseId"]).to_owned(),
                    name: text(&start["name"]).to_owned(),
                    arguments: String::new(),
                });
            }
            "contentBlockDelta" => self.extend(index()?, &payload["delta"], sink)?,
            "contentBlockStop" => {
                self.places.remove(&index()?);
            }
            "messageStop" => self.ending.note(text(&payload["stopReason"])),
            "metadata" => self.usage = Some(usage(&payload["usage"])),
            "error" => return Err(refusal::failure(None, data)),
            _ if kind.ends_with("Exception") => return Err(exception(kind, payload)),
            _ => {}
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
        self.has_ending() && self.usage.is_some()
    }

    fn finish(self) -> Result<Reply, Failure> {
        let content = self.blocks.into_iter().flat_map(Open::close).collect();
        self.ending.conclude(content, self.usage.unwrap_or_default())
    }
}

impl Assembly {
    fn block(&mut self, index: u64) -> &mut Open {
        let place = *self.places.entry(index).or_insert_with(|| {
            // Empty blocks count too, so that a stream of them reaches the limit.
            self.bytes += size_of::<Open>();
            self.blocks.push(Open::default());
            self.blocks.len() - 1
        });
        &mut self.blocks[place]
    }

    fn extend(&mut self, index: u64, delta: &Value, sink: Sink<'_>) -> Result<(), Failure> {
        let thought = &delta["reasoningContent"];
        let pieces = [
            &delta["text"],
            &delta["toolUse"]["input"],
            &thought["text"],
            &thought["signature"],
            &thought["redactedContent"],
        ];
        let pieces @ [answer, arguments, reasoning, signature, redacted] = pieces.map(text);
        self.bytes += pieces.iter().map(|piece| piece.len()).sum::<usize>();
        let block = self.block(index);
        match &mut block.call {
            Some(call) => call.arguments += arguments,
            None if arguments.is_empty() => {}
            None => return Err(malformed("a tool call has no start")),
        }
        block.text += answer;
        block.reasoning += reasoning;
        block.signature += signature;
        BASE64_STANDARD.decode_vec(redacted, &mut block.redacted).map_err(malformed)?;
        if !reasoning.is_empty() {
            sink(Delta::Reasoning(reasoning));
        }
        if !answer.is_empty() {
            sink(Delta::Text(answer));
        }
        Ok(())
    }
}

impl Open {
    /// Usually one block. Some models keep one index for their reasoning and their text.
    fn close(self) -> impl Iterator<Item = Block> {
        let signature = Some(self.signature).filter(|signature| !signature.is_empty());
        let reasoning = (signature.is_some() || !self.reasoning.is_empty())
            .then_some(Block::Reasoning { text: self.reasoning, signature });
        let redacted = (!self.redacted.is_empty()).then(|| Block::Reasoning {
            text: String::new(),
            signature: Some(format!("{REDACTED}{}", BASE64_STANDARD.encode(&self.redacted))),
        });
        let text = (!self.text.is_empty()).then(|| Block::text(self.text));
        [reasoning, redacted, text, self.call.map(Block::ToolCall)].into_iter().flatten()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Bedrock leaves cached tokens out of `inputTokens`, as [`Usage`] does.
fn usage(counts: &Value) -> Usage {
    let count = |name: &str| counts[name].as_u64().unwrap_or(0);
    Usage {
        input_tokens: count("inputTokens"),
        output_tokens: count("outputTokens"),
        cache_read_tokens: count("cacheReadInputTokens"),
        cache_write_tokens: count("cacheWriteInputTokens"),
        ..Usage::default()
    }
}

fn exception(kind: &str, payload: &Value) -> Failure {
    let causes = ["message", "Message", "originalMessage"].map(|key| payload[key].as_str());
    let message = [kind].into_iter().chain(causes.into_iter().flatten()).collect::<Vec<_>>().join(": ");
    refusal::failure(None, &json!({ "message": message }).to_string())
}
