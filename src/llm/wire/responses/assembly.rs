//! Assembles a reply from streamed Responses events.

use serde_json::{Value, json};

use super::OUTLINE;
use super::event::{Event, joined, list, usage};
use crate::base::{Code, Failure};
use crate::llm::ending::check_markup;
use crate::llm::events::{Assembler, MAX_CALLS, check_size, malformed, normalize_calls, too_many_calls};
use crate::llm::{Block, Delta, Payload, Reply, Sink, ToolCall, refusal};

/// Each call may come with reasoning and a message.
const MAX_ITEMS: usize = 4 * MAX_CALLS;
const MESSAGE: &str = "message";
const REASONING: &str = "reasoning";
const CALL: &str = "function_call";

#[derive(Default)]
pub(crate) struct Assembly {
    items: Vec<Item>,
    refusal: Option<String>,
    bytes: usize,
    /// The response of the last event.
    ending: Option<Value>,
}

struct Item {
    index: Option<u64>,
    /// The item as the server last stated it.
    stated: Value,
    /// Its text or its arguments.
    text: String,
    is_done: bool,
}

impl Assembler for Assembly {
    fn push(&mut self, data: &str, sink: Sink<'_>) -> Result<(), Failure> {
        if matches!(data.trim(), "" | "[DONE]") {
            return Ok(());
        }
        let Event { kind, output_index: index, delta, arguments, item, mut response, error } =
            serde_json::from_str(data).map_err(malformed)?;
        let delta = delta.as_str().unwrap_or_default();
        self.bytes += delta.len() + if item.is_null() { 0 } else { data.len() };
        match kind.strip_prefix("response.").unwrap_or(&kind) {
            "output_item.added" => self.add(index, item)?,
            "output_text.delta" => self.open(index, MESSAGE)?.append(delta, sink),
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                self.open(index, REASONING)?.append(delta, sink)
            }
            "reasoning_summary_part.added" => {
                let item = self.open(index, REASONING)?;
                item.append(if item.text.is_empty() { "" } else { "\n\n" }, sink);
            }
            "function_call_arguments.delta" => self.open(index, CALL)?.append(delta, sink),
            "function_call_arguments.done" => {
                if let Value::String(whole) = arguments {
                    let text = &mut self.open(index, CALL)?.text;
                    let growth = whole.len().saturating_sub(text.len());
                    *text = whole;
                    self.bytes += growth;
                }
            }
            "refusal.delta" => self.refusal.get_or_insert_default().push_str(delta),
            "output_item.done" => self.close(index, item, sink)?,
            // Codex says `done`.
            ending @ ("completed" | "done" | "incomplete" | "failed") if response.is_object() => {
                if !response["error"].is_null() {
                    return Err(error_failure(&response["error"]));
                }
                if response["status"].is_null() || matches!(ending, "incomplete" | "failed") {
                    response["status"] = json!(if ending == "done" { "completed" } else { ending });
                }
                self.complete(list(&response["output"]), sink)?;
                self.ending = Some(response);
            }
            _ if !error.is_null() => return Err(error_failure(&error)),
            "error" => return Err(error_failure(&serde_json::from_str(data).map_err(malformed)?)),
            _ => {}
        }
        check_size("a reply", self.bytes)
    }

    fn size(&self) -> usize {
        self.bytes
    }

    fn has_ending(&self) -> bool {
        self.ending.is_some()
    }

    fn is_done(&self) -> bool {
        self.ending.is_some()
    }

    fn finish(self) -> Result<Reply, Failure> {
        let fail = |code, message: &str| Err(Failure::new(code, message));
        let Some(response) = self.ending else {
            return fail(Code::StreamClosed, "the stream ended before the reply did");
        };
        if let Some(refusal) = self.refusal {
            return fail(Code::ContentFilter, &format!("the model refused: {refusal}"));
        }
        let status = response["status"].as_str().unwrap_or_default();
        let truncated = match (status, response["incomplete_details"]["reason"].as_str()) {
            ("completed", _) => false,
            ("incomplete", Some("max_output_tokens")) => true,
            (_, Some("content_filter")) => {
                return fail(Code::ContentFilter, "the provider's content filter ended the reply");
            }
            (_, reason) => {
                return fail(
                    Code::Server,
                    &format!("the provider abandoned the reply: {}", reason.unwrap_or(status)),
                );
            }
        };
        // An id is refused without the reasoning that came before it.
        let has_ids = self.items.iter().all(|item| item.kind() != REASONING || item.can_return());
        let outline = self.items.iter().filter_map(|item| item.outline(has_ids)).collect();
        let mut content: Vec<_> = self.items.into_iter().filter_map(Item::into_block).collect();
        normalize_calls(&mut content)?;
        if !truncated && content.iter().all(|block| matches!(block, Block::Reasoning { .. })) {
            return fail(Code::EmptyResponse, "the model's reply was empty");
        }
        if !truncated {
            check_markup(&content)?;
        }
        let payload = Payload::of([(OUTLINE, outline)]);
        Ok(Reply { content, usage: usage(&response["usage"]), truncated, payload })
    }
}

impl Assembly {
    fn add(&mut self, index: Option<u64>, stated: Value) -> Result<(), Failure> {
        if self.items.len() == MAX_ITEMS {
            return Err(too_many_calls());
        }
        self.items.push(Item { index, stated, text: String::new(), is_done: false });
        Ok(())
    }

    /// The item that an event continues. Some servers leave out the index, or do not announce the item.
    fn open(&mut self, index: Option<u64>, kind: &str) -> Result<&mut Item, Failure> {
        let at_index = |item: &Item| index.is_none() || item.index.is_none() || item.index == index;
        let found =
            self.items.iter().rposition(|item| !item.is_done && item.kind() == kind && at_index(item));
        if found.is_none() {
            self.add(index, json!({ "type": kind }))?;
        }
        let place = found.unwrap_or(self.items.len() - 1);
        Ok(&mut self.items[place])
    }

    fn close(&mut self, index: Option<u64>, stated: Value, sink: Sink<'_>) -> Result<(), Failure> {
        if list(&stated["content"]).iter().any(|part| part["type"] == "refusal") {
            self.refusal = Some(joined(&stated["content"], "refusal", " "));
        }
        let kind = stated["type"].as_str().unwrap_or_default();
        // With no index, parallel calls are told apart by their ids.
        let same_call =
            |item: &Item| item.kind() == CALL && !item.is_done && item.stated["call_id"] == stated["call_id"];
        let item = match self.items.iter().position(same_call).filter(|_| kind == CALL && index.is_none()) {
            Some(place) => &mut self.items[place],
            None => self.open(index, kind)?,
        };
        let whole = match kind {
            CALL => stated["arguments"].as_str().unwrap_or_default().to_owned(),
            MESSAGE => joined(&stated["content"], "text", ""),
            _ if list(&stated["summary"]).is_empty() => joined(&stated["content"], "text", "\n\n"),
            _ => joined(&stated["summary"], "text", "\n\n"),
        };
        if kind == CALL && !whole.is_empty() {
            item.text = whole;
        } else if let Some(rest) = whole.strip_prefix(item.text.as_str()) {
            item.append(rest, sink);
        }
        (item.stated, item.is_done) = (stated, true);
        Ok(())
    }

    /// Takes from the final list of items what the stream did not bring. Azure may encrypt reasoning only there.
    fn complete(&mut self, output: &[Value], sink: Sink<'_>) -> Result<(), Failure> {
        for (index, stated) in output.iter().enumerate() {
            let same_kind = |item: &&Value| item["type"] == stated["type"];
            let earlier = output[..index].iter().filter(same_kind).count();
            match self.items.iter_mut().filter(|item| item.stated["type"] == stated["type"]).nth(earlier) {
                Some(item) if !item.is_done => {
                    let index = item.index;
                    self.close(index, stated.clone(), sink)?;
                }
                Some(item) if item.kind() == REASONING && !item.can_return() => item.stated = stated.clone(),
                Some(_) => {}
                None => self.close(None, stated.clone(), sink)?,
            }
            if index == MAX_ITEMS {
                return Err(too_many_calls());
            }
        }
        Ok(())
    }
}

impl Item {
    fn kind(&self) -> &str {
        self.stated["type"].as_str().unwrap_or_default()
    }

    fn append(&mut self, more: &str, sink: Sink<'_>) {
        self.text.push_str(more);
        match self.kind() {
            _ if more.is_empty() => {}
            MESSAGE => sink(Delta::Text(more)),
            REASONING => sink(Delta::Reasoning(more)),
            _ => {}
        }
    }

    /// The server stores nothing, so reasoning can go back only if it holds its own content.
    fn can_return(&self) -> bool {
        self.stated["encrypted_content"].as_str().is_some_and(|data| !data.is_empty())
            || !list(&self.stated["content"]).is_empty()
    }

    fn outline(&self, has_ids: bool) -> Option<Value> {
        let keys: &[&str] = match self.kind() {
            REASONING if has_ids => &["type", "id", "summary", "content", "encrypted_content"],
            MESSAGE if self.text.is_empty() => return None,
            MESSAGE | CALL if has_ids => &["type", "id", "phase"],
            MESSAGE | CALL => &["type", "phase"],
            _ => return None,
        };
        let members = keys.iter().map(|&key| (key, self.stated[key].clone()));
        Some(members.filter(|(_, value)| !value.is_null()).collect())
    }

    fn into_block(self) -> Option<Block> {
        let member = |key: &str| self.stated[key].as_str().unwrap_or_default().to_owned();
        match member("type").as_str() {
            CALL => Some(Block::ToolCall(ToolCall {
                id: member("call_id"),
                name: member("name"),
                arguments: self.text,
            })),
            _ if self.text.is_empty() => None,
            MESSAGE => Some(Block::text(self.text)),
            REASONING => Some(Block::Reasoning { text: self.text, signature: None }),
            _ => None,
        }
    }
}

/// An error inside a stream has no status, and some of its codes mean that a retry would fail in the same way.
fn error_failure(error: &Value) -> Failure {
    let failure = refusal::failure(None, &json!({ "error": error }).to_string());
    match error["code"].as_str().filter(|_| failure.code == Code::Server) {
        Some(code) if code.contains("policy") => Failure { code: Code::ContentFilter, ..failure },
        Some(code) if code.starts_with("invalid") || code.contains("image") => {
            Failure { code: Code::InvalidRequest, ..failure }
        }
        _ => failure,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_that_come_whole_count_towards_the_size_of_a_reply() {
        let (mut assembly, arguments) = (Assembly::default(), "a".repeat(1 << 20));
        let failure = (0..17).find_map(|index| {
            let kind = "response.function_call_arguments.done";
            let event = json!({ "type": kind, "output_index": index, "arguments": arguments });
            assembly.push(&event.to_string(), &|_| {}).err()
        });
        assert!(failure.unwrap().message.contains("16 MiB"));
    }

    #[test]
    fn a_call_without_an_id_does_not_replace_an_open_message() {
        let mut assembly = Assembly::default();
        let output = json!([{ "type": CALL, "name": "f" }]);
        for event in [
            json!({ "type": "response.output_text.delta", "delta": "a" }),
            json!({ "type": "response.completed", "response": { "output": output } }),
        ] {
            assembly.push(&event.to_string(), &|_| {}).unwrap();
        }
        let content = assembly.finish().unwrap().content;
        assert!(
            matches!(&content[..], [Block::Text { text }, Block::ToolCall(_)] if text == "a"),
            "{content:?}"
        );
    }
}
