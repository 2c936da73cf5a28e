//! A request as a Chat Completions body.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::{EXTRA_CONTENT, REASONING_DETAILS};
use crate::llm::body::{RequestOptions, add_array, json, replayable_arguments};
use crate::llm::prompt_cache::{MARKED_TURNS, mark};
use crate::llm::{Block, Caching, Image, Message, Quirks, Request, Retention, Role, Thinking, ToolSchema};

/// What Gemini documents as the signature of a call that it did not make.
const FOREIGN_CALL: &str = "skip_thought_signature_validator";
/// The bytes that close a message after the members of its last content part.
const CLOSING: usize = "}]}".len();

#[derive(Serialize)]
struct Settings<'a> {
    model: &'a str,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Switch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Reasoning<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    enable_thinking: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chat_template_kwargs: Option<TemplateArguments>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stop: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_retention: Option<&'a str>,
}

#[derive(Serialize)]
struct Reasoning<'a> {
    effort: &'a str,
}

#[derive(Serialize)]
struct TemplateArguments {
    enable_thinking: bool,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Switch {
    Enabled,
    Disabled,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum WireMessage<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning_content: Option<String>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        reasoning_details: &'a [Value],
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<WireCall<'a>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct WireCall<'a> {
    id: &'a str,
    function: Invocation<'a>,
    #[serde(skip_serializing_if = "Value::is_null")]
    extra_content: Value,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "lowercase")]
enum WireTool<'a> {
    Function { name: &'a str, description: &'a str, parameters: &'a Value },
}

pub(in crate::llm) fn encode(request: &Request, options: RequestOptions<'_>) -> Vec<u8> {
    let RequestOptions { quirks, effort, max_tokens, .. } = options;
    let Request { route, system, tools, .. } = request;
    let thinks = effort.is_some();
    let thinking = if thinks { Switch::Enabled } else { Switch::Disabled };
    let sends_effort = quirks.sends_effort && matches!(quirks.thinking, Thinking::Effort | Thinking::Switch);
    let mut body = json(&Settings {
        model: &route.model,
        stream: true,
        stream_options: quirks.asks_usage.then_some(StreamOptions { include_usage: true }),
        max_tokens: max_tokens.filter(|_| !quirks.completion_limit),
        max_completion_tokens: max_tokens.filter(|_| quirks.completion_limit),
        thinking: (quirks.thinking == Thinking::Switch).then_some(thinking),
        reasoning: effort.filter(|_| quirks.thinking == Thinking::Nested).map(|effort| Reasoning { effort }),
        reasoning_effort: effort.filter(|_| sends_effort),
        enable_thinking: (quirks.thinking == Thinking::Flag).then_some(thinks),
        chat_template_kwargs: (quirks.thinking == Thinking::TemplateFlag)
            .then_some(TemplateArguments { enable_thinking: thinks }),
        temperature: route.temperature,
        stop: &route.stop,
        prompt_cache_key: request.cache_key(quirks),
        prompt_cache_retention: (quirks.caching == Caching::Key && quirks.retention == Retention::Long)
            .then_some("24h"),
    });
    let system = (!system.is_empty()).then(|| system_message(system, quirks));
    let messages = conversation(request, quirks);
    let messages: Vec<_> = system.as_deref().into_iter().chain(messages.iter().map(AsRef::as_ref)).collect();
    let tools: Vec<_> = tools.iter().map(|each| each.wire.get(quirks, || tool(each, quirks))).collect();

    const FRAMING: usize = r#","messages":[],"tools":[]"#.len();
    body.reserve_exact(FRAMING + messages.iter().chain(&tools).map(|item| item.len() + 1).sum::<usize>());
    add_array(&mut body, "messages", &messages);
    if !tools.is_empty() {
        add_array(&mut body, "tools", &tools);
    }
    body
}

/// Whether the request has `cache_control`, which needs content to be a list of parts.
fn is_marked(quirks: Quirks) -> bool {
    quirks.caching == Caching::Markers && quirks.retention != Retention::None
}

fn system_message(text: &str, quirks: Quirks) -> Vec<u8> {
    if !is_marked(quirks) {
        return json(&WireMessage::System { content: text });
    }
    let mut message = json(&json!({ "role": "system", "content": [text_part(text)] }));
    mark(&mut message, CLOSING, quirks.retention);
    message
}

/// A tool result can hold only text, and the results of one reply must be adjacent. So their images are sent in
/// a user message after the last result.
fn conversation(request: &Request, quirks: Quirks) -> Vec<Cow<'_, [u8]>> {
    let mut wire = Vec::with_capacity(request.messages.len());
    // For each user turn, how many messages there are up to its end.
    let mut turn_ends = Vec::new();
    for run in request.messages.chunk_by(|a, b| a.role == b.role) {
        if is_marked(quirks) && run[0].role == Role::Assistant {
            turn_ends.push(wire.len());
        }
        wire.extend(run.iter().map(|each| Cow::from(each.wire.get(quirks, || message(each, quirks)))));
        let results = run.iter().filter(|each| each.role == Role::Tool);
        let mut parts: Vec<_> = results.flat_map(|each| each.images()).map(image_part).collect();
        if !parts.is_empty() {
            parts.insert(0, text_part("The images of the tool results above, in order:"));
            wire.push(user_parts(parts).into());
        }
    }
    if is_marked(quirks) {
        turn_ends.push(wire.len());
        let mut ends = turn_ends.split_off(turn_ends.len().saturating_sub(MARKED_TURNS));
        ends.insert(0, request.shared_messages());
        ends.dedup();
        for last in ends.into_iter().filter_map(|end| end.checked_sub(1)) {
            // An assistant's message has no parts to mark.
            if !wire[last].starts_with(br#"{"role":"assistant""#) {
                mark(wire[last].to_mut(), CLOSING, quirks.retention);
            }
        }
    }
    wire
}

fn text_part(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn image_part(image: &Image) -> Value {
    json!({ "type": "image_url", "image_url": { "url": image.data_url() } })
}

fn user_parts(parts: Vec<Value>) -> Vec<u8> {
    json(&json!({ "role": "user", "content": parts }))
}

fn message(message: &Message, quirks: Quirks) -> Vec<u8> {
    if message.role == Role::User && message.images().next().is_some() {
        let parts = message.content.iter().filter_map(|block| match block {
            Block::Text { text } => Some(text_part(text)),
            Block::Image { attachment } => Some(image_part(attachment)),
            _ => None,
        });
        return user_parts(parts.collect());
    }
    let text = message.text();
    // Some gateways refuse an empty result.
    let content = if message.role == Role::Tool && text.is_empty() { "(no output)" } else { &text };
    let tool_call_id = message.tool_call_id.as_deref().unwrap_or_default();
    match message.role {
        Role::User if is_marked(quirks) => user_parts(vec![text_part(content)]),
        Role::User => json(&WireMessage::User { content }),
        Role::Tool if is_marked(quirks) => {
            json(&json!({ "role": "tool", "tool_call_id": tool_call_id, "content": [text_part(content)] }))
        }
        Role::Tool => json(&WireMessage::Tool { tool_call_id, content }),
        Role::Assistant => json(&WireMessage::Assistant {
            content,
            reasoning_content: quirks.replays_reasoning.then(|| reasoning(message)),
            reasoning_details: message.payload_list(REASONING_DETAILS),
            tool_calls: calls(message, quirks),
        }),
    }
}

fn calls(message: &Message, quirks: Quirks) -> Vec<WireCall<'_>> {
    let extras = message.payload_list(EXTRA_CONTENT);
    let calls = message.tool_calls().enumerate().map(|(index, call)| WireCall {
        id: &call.id,
        function: Invocation { name: &call.name, arguments: replayable_arguments(&call.arguments) },
        extra_content: match extras.get(index) {
            None if index == 0 && quirks.signs_calls => {
                json!({ "google": { "thought_signature": FOREIGN_CALL } })
            }
            extra => extra.cloned().unwrap_or_default(),
        },
    });
    calls.collect()
}

fn reasoning(message: &Message) -> String {
    let parts = message.content.iter().filter_map(|block| match block {
        Block::Reasoning { text, .. } => Some(text.as_str()),
        _ => None,
    });
    parts.collect()
}

fn tool(tool: &ToolSchema, quirks: Quirks) -> Vec<u8> {
    let ToolSchema { name, description, .. } = tool;
    json(&WireTool::Function { name, description, parameters: &tool.parameters_for(quirks) })
}
