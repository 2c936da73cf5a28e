//! A request as the fake model received it, in any wire format.

use std::collections::HashMap;
use std::io::BufRead;
use std::time::Instant;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// Keyed by lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Value,
    /// How many requests arrived before this one, retries included.
    pub index: usize,
    pub arrived: Instant,
    /// The input of a Responses request, as messages.
    input: Vec<Value>,
}

impl Request {
    /// Returns `None` if the client went away first.
    pub fn read(mut stream: impl BufRead) -> Option<Self> {
        let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let path = lines.next()?.split(' ').nth(1)?.to_owned();
        let headers: HashMap<_, _> = lines
            .filter_map(|line| line.split_once(':').map(|(k, v)| (k.to_lowercase(), v.trim().to_owned())))
            .collect();
        let mut bytes = vec![0; headers.get("content-length")?.parse().ok()?];
        stream.read_exact(&mut bytes).ok()?;
        let body = serde_json::from_slice(&bytes).expect("the request body is JSON");
        let input = super::responses::as_messages(&body);
        Some(Self { path, headers, body, input, index: 0, arrived: Instant::now() })
    }

    /// The first segment of the path, by which `Providers` tells providers apart.
    pub fn provider(&self) -> &str {
        self.path.split('/').nth(1).unwrap_or_default()
    }

    pub fn is_anthropic(&self) -> bool {
        self.path.split('?').next().is_some_and(|path| path.ends_with("/messages"))
            || self.path.ends_with(":streamRawPredict")
    }

    pub fn is_responses(&self) -> bool {
        self.path.split('?').next().is_some_and(|path| path.ends_with("/responses"))
    }

    fn conversation(&self) -> &[Value] {
        if self.is_responses() { &self.input } else { items(&self.body["messages"]) }
    }

    pub fn messages(&self, role: &str) -> Vec<&Value> {
        self.conversation().iter().filter(|message| message["role"] == role).collect()
    }

    /// How many times the model has answered in this conversation.
    pub fn step(&self) -> usize {
        self.messages("assistant").len()
    }

    pub fn tool_names(&self) -> Vec<&str> {
        let tools = items(&self.body["tools"]).iter();
        tools.filter_map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str()).collect()
    }

    pub fn system_text(&self) -> String {
        let messages = self.messages("system").into_iter().map(|message| &message["content"]);
        self.body.get("system").into_iter().chain(messages).flat_map(texts).collect()
    }

    /// Everything in the user role, the harness's context messages included.
    pub fn user_text(&self) -> String {
        let messages = self.messages("user");
        messages.iter().flat_map(|message| texts(&message["content"])).collect::<Vec<_>>().join("\n")
    }

    /// The task: the last user text before the model first answered. Context precedes it, reminders follow.
    pub fn prompt(&self) -> &str {
        let opening = self.conversation().iter().take_while(|m| m["role"] != "assistant");
        opening.filter(|m| m["role"] == "user").flat_map(|m| texts(&m["content"])).last().unwrap_or_default()
    }

    /// The text of every tool result, oldest first.
    pub fn results(&self) -> Vec<String> {
        let blocks = self.messages("user").into_iter().flat_map(|message| items(&message["content"]));
        let results = self.messages("tool").into_iter().chain(blocks.filter(|b| b["type"] == "tool_result"));
        results.map(|result| texts(&result["content"]).concat()).collect()
    }

    pub fn last_result(&self) -> String {
        self.results().pop().unwrap_or_default()
    }

    /// Why DeepSeek's Chat Completions endpoint would answer 400, if it would.
    pub(super) fn refusal(&self) -> Option<&'static str> {
        if self.is_anthropic() {
            return None;
        }
        let choice = &self.body["tool_choice"];
        if choice == "required" || choice.is_object() {
            return Some("tool_choice is forced");
        }
        let thinking = self.body["thinking"]["type"] == "enabled";
        let mut unanswered: Vec<&Value> = Vec::new();
        for message in self.conversation() {
            if message["content"].is_null() {
                return Some("content is null");
            }
            if message["role"] == "tool" {
                let Some(at) = unanswered.iter().position(|id| **id == message["tool_call_id"]) else {
                    return Some("a tool result has no call");
                };
                unanswered.remove(at);
            } else if !unanswered.is_empty() {
                break;
            } else if message["role"] == "assistant" {
                if thinking && !message["reasoning_content"].is_string() {
                    return Some("reasoning_content is missing");
                }
                unanswered.extend(items(&message["tool_calls"]).iter().map(|call| &call["id"]));
            }
        }
        (!unanswered.is_empty()).then_some("a tool call has no result")
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Content is a string or a list of blocks.
fn texts(content: &Value) -> Vec<&str> {
    content.as_str().into_iter().chain(items(content).iter().filter_map(|b| b["text"].as_str())).collect()
}
