//! Assembles a reply from streamed Chat Completions events.

use serde_json::Value;

use super::calls::{Calls, Piece};
use super::chunk::{Chunk, WireDelta};
use super::{EXTRA_CONTENT, REASONING_DETAILS, details};
use crate::base::{Code, Failure};
use crate::llm::events::{Assembler, check_size, malformed, normalize_calls};
use crate::llm::{Block, Delta, Payload, Reply, Sink, Usage, refusal};

#[derive(Default)]
pub(crate) struct Assembly {
    reasoning: String,
    text: String,
    calls: Calls,
    call_bytes: usize,
    details: Vec<Value>,
    payload_bytes: usize,
    usage: Usage,
    finish_reason: Option<String>,
    done: bool,
}

impl Assembler for Assembly {
    fn push(&mut self, data: &str, sink: Sink<'_>) -> Result<(), Failure> {
        let chunk: Chunk<'_> = match data.trim() {
            "" => return Ok(()),
            "[DONE]" => {
                self.done = true;
                return Ok(());
            }
            json => serde_json::from_str(json).map_err(malformed)?,
        };
        if chunk.error.is_some() {
            return Err(refusal::failure(None, data));
        }
        if let Some(usage) = chunk.usage {
            self.usage = usage.into();
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
        if let Some(reason) = choice.finish_reason.get() {
            self.finish_reason.get_or_insert_with(|| reason.to_owned());
        }
        self.add(choice.delta.unwrap_or_default(), sink)?;
        check_size("a reply", self.size())
    }

    fn size(&self) -> usize {
        self.reasoning.len() + self.text.len() + self.call_bytes + self.payload_bytes
    }

    fn has_ending(&self) -> bool {
        self.finish_reason.is_some()
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn finish(self) -> Result<Reply, Failure> {
        let fail = |code, message: &str| Err(Failure::new(code, message));
        let truncated = match self.finish_reason.as_deref() {
            None if !self.done => return fail(Code::StreamClosed, "the stream ended before the reply did"),
            Some("content_filter") => {
                return fail(Code::ContentFilter, "the provider's content filter ended the reply");
            }
            Some(reason @ ("insufficient_system_resource" | "error")) => {
                return fail(Code::Server, &format!("the provider abandoned the reply: {reason}"));
            }
            reason => reason == Some("length"),
        };
        let payload = Payload::of([(REASONING_DETAILS, self.details), (EXTRA_CONTENT, self.calls.extras())]);
        let mut content = Vec::new();
        if !self.reasoning.is_empty() {
            content.push(Block::Reasoning { text: self.reasoning, signature: None });
        }
        if !self.text.is_empty() {
            content.push(Block::text(self.text));
        }
        content.extend(self.calls.finish().map(Block::ToolCall));
        normalize_calls(&mut content)?;
        if content.is_empty() && !truncated {
            return fail(Code::EmptyResponse, "the model's reply was empty");
        }
        Ok(Reply { content, usage: self.usage, truncated, payload })
    }
}

impl Assembly {
    fn add(&mut self, delta: WireDelta<'_>, sink: Sink<'_>) -> Result<(), Failure> {
        if let Some(text) = delta.reasoning_content.get().or(delta.reasoning.get()) {
            self.reasoning.push_str(text);
            sink(Delta::Reasoning(text));
        }
        if let Some(text) = delta.content.get() {
            self.text.push_str(text);
            sink(Delta::Text(text));
        }
        if let Value::Array(pieces) = delta.reasoning_details {
            for piece in pieces {
                self.payload_bytes += details::size(&piece);
                details::add(&mut self.details, piece);
            }
        }
        for call in delta.tool_calls.into_iter().flatten() {
            let function = call.function.unwrap_or_default();
            let (id, name) = (call.id.get(), function.name.get());
            let arguments = function.arguments.get().unwrap_or_default();
            self.call_bytes += id.map_or(0, str::len) + name.map_or(0, str::len) + arguments.len();
            let extra = call.extra_content.as_ref();
            self.payload_bytes += extra.map_or(0, |extra| extra.to_string().len());
            self.calls.push(Piece { index: call.index, id, name, arguments, extra })?;
        }
        Ok(())
    }
}
