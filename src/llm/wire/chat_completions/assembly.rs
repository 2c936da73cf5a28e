//! Assembles a reply from streamed Chat Completions events.

use serde_json::Value;

use super::calls::{Calls, Piece};
use super::chunk::{CallPiece, Chunk, WireDelta};
use super::text::Content;
use super::{EXTRA_CONTENT, REASONING_DETAILS, details};
use crate::base::{Code, Failure};
use crate::llm::ending::Ending;
use crate::llm::events::{Assembler, check_size, malformed};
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
    ending: Ending,
    /// The server gives no reason for its end, so the end marker must do.
    trusts_marker: bool,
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
            // Gemini's errors are lists.
            json if json.starts_with('[') => return Err(refusal::failure(None, json)),
            json => serde_json::from_str(json).map_err(malformed)?,
        };
        let mut choice = chunk.choices.into_iter().flatten().next().unwrap_or_default();
        if chunk.error.is_some() || choice.error.is_some() || chunk.object.get() == Some("error") {
            return Err(refusal::failure(None, data));
        }
        let usage = chunk.usage.or(choice.usage.take()).or_else(|| chunk.x_groq?.usage).map(Usage::from);
        self.usage = usage.filter(|usage| usage.total() > 0).unwrap_or(self.usage);
        if let Some(reason) = choice.finish_reason.get() {
            self.ending.note(reason);
            self.ending.note_upstream(choice.native_finish_reason.get().unwrap_or_default());
        }
        self.add(choice.delta.unwrap_or_default(), sink)?;
        check_size("a reply", self.size())
    }

    fn size(&self) -> usize {
        self.reasoning.len()
            + self.text.len()
            + self.call_bytes
            + self.payload_bytes
            + self.ending.explanation.len()
    }

    fn has_ending(&self) -> bool {
        self.ending.is_stated()
    }

    fn is_done(&self) -> bool {
        self.done
    }

    fn finish(mut self) -> Result<Reply, Failure> {
        if !self.ending.explanation.is_empty() {
            self.ending.note("refusal");
        }
        if self.done && !self.ending.is_stated() {
            if !self.trusts_marker {
                let message = "the reply has no finish_reason; if this server never sends one, set \
                    compat.supportsFinishReason to false";
                return Err(Failure::new(Code::StreamClosed, message));
            }
            self.ending.note("stop");
        }
        let payload = Payload::of([(REASONING_DETAILS, self.details), (EXTRA_CONTENT, self.calls.extras())]);
        let mut content = Vec::new();
        if !self.reasoning.is_empty() {
            content.push(Block::Reasoning { text: self.reasoning, signature: None });
        }
        if !self.text.is_empty() {
            content.push(Block::text(self.text));
        }
        content.extend(self.calls.finish().map(Block::ToolCall));
        Ok(Reply { payload, ..self.ending.conclude(content, self.usage)? })
    }
}

impl Assembly {
    pub(in crate::llm) fn new(states_ending: bool) -> Self {
        Self { trusts_marker: !states_ending, ..Self::default() }
    }

    fn add(&mut self, delta: WireDelta<'_>, sink: Sink<'_>) -> Result<(), Failure> {
        let reasoning = [&delta.reasoning_content, &delta.reasoning, &delta.reasoning_text];
        // A gateway may send the same reasoning under two names.
        if let Some(text) = reasoning.into_iter().map(|field| field.flattened()).find(|text| !text.is_empty())
        {
            self.append(Content::Reasoning(&text), sink);
        }
        if let Value::Array(pieces) = delta.reasoning_details {
            for piece in pieces {
                self.payload_bytes += details::size(&piece);
                details::add(&mut self.details, piece);
            }
        }
        delta.content.for_each_part(|part| self.append(part, sink));
        self.append(Content::Refusal(&delta.refusal.flattened()), sink);
        let old_style = delta
            .function_call
            .map(|function| CallPiece { function: Some(function), ..CallPiece::default() });
        // A server that sends both forms repeats itself in the old one.
        let calls = delta.tool_calls.filter(|calls| !calls.is_empty());
        for call in calls.unwrap_or_else(|| old_style.into_iter().collect()) {
            let function = call.function.unwrap_or_default();
            let (id, name) = (call.id.get(), function.name.get());
            let arguments = &*function.arguments.as_json();
            self.call_bytes += id.map_or(0, str::len) + name.map_or(0, str::len) + arguments.len();
            let extra = call.extra_content.as_ref();
            self.payload_bytes += extra.map_or(0, |extra| extra.to_string().len());
            self.calls.push(Piece { index: call.index, id, name, arguments, extra })?;
        }
        Ok(())
    }

    fn append(&mut self, part: Content<'_>, sink: Sink<'_>) {
        match part {
            Content::Text("") | Content::Reasoning("") => {}
            Content::Text(text) => {
                self.text.push_str(text);
                sink(Delta::Text(text));
            }
            Content::Reasoning(text) => {
                self.reasoning.push_str(text);
                sink(Delta::Reasoning(text));
            }
            Content::Refusal(text) => self.ending.explanation.push_str(text),
        }
    }
}
