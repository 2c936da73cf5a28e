//! A request as a Chat Completions body.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::llm::body::{RequestOptions, add_array, json};
use crate::llm::{Block, Image, Message, Quirks, Request, Role, Thinking, ToolSchema};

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
    let Request { route, system, tools, messages } = request;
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
    });
    let system = (!system.is_empty()).then(|| json(&WireMessage::System { content: system }));
    let messages = conversation(messages, quirks);
    let messages: Vec<_> = system.as_deref().into_iter().chain(messages.iter().map(AsRef::as_ref)).collect();
    let tools: Vec<_> = tools.iter().map(|each| each.wire.get(quirks, || tool(each))).collect();

    const FRAMING: usize = r#","messages":[],"tools":[]"#.len();
    body.reserve_exact(FRAMING + messages.iter().chain(&tools).map(|item| item.len() + 1).sum::<usize>());
    add_array(&mut body, "messages", &messages);
    if !tools.is_empty() {
        add_array(&mut body, "tools", &tools);
    }
    body
}

/// A tool result can hold only text, and the results of one reply must be adjacent. So their images are sent in
/// a user message after the last result.
fn conversation(messages: &[Arc<Message>], quirks: Quirks) -> Vec<Cow<'_, [u8]>> {
    let mut wire = Vec::with_capacity(messages.len());
    for run in messages.chunk_by(|a, b| a.role == b.role) {
        wire.extend(run.iter().map(|each| Cow::from(each.wire.get(quirks, || message(each, quirks)))));
        let results = run.iter().filter(|each| each.role == Role::Tool);
        let mut parts: Vec<_> = results.flat_map(|each| each.images()).map(image_part).collect();
        if !parts.is_empty() {
            parts.insert(0, text_part("The images of the tool results above, in order:"));
            wire.push(user_parts(parts).into());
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
    let content = &message.text();
    json(&match message.role {
        Role::User => WireMessage::User { content },
        Role::Assistant => WireMessage::Assistant {
            content,
            reasoning_content: quirks.replays_reasoning.then(|| reasoning(message)),
            tool_calls: message
                .tool_calls()
                .map(|call| WireCall {
                    id: &call.id,
                    function: Invocation { name: &call.name, arguments: replayable(&call.arguments) },
                })
                .collect(),
        },
        Role::Tool => WireMessage::Tool {
            tool_call_id: message.tool_call_id.as_deref().unwrap_or_default(),
            // Some gateways refuse an empty result.
            content: if content.is_empty() { "(no output)" } else { content },
        },
    })
}

/// Replaces invalid arguments with `{}`. A server that parses the history, as llama.cpp does, would otherwise
/// reject every later request.
fn replayable(arguments: &str) -> &str {
    if serde_json::from_str::<Map<String, Value>>(arguments).is_ok() { arguments } else { "{}" }
}

fn reasoning(message: &Message) -> String {
    let parts = message.content.iter().filter_map(|block| match block {
        Block::Reasoning { text, .. } => Some(text.as_str()),
        _ => None,
    });
    parts.collect()
}

fn tool(ToolSchema { name, description, parameters, .. }: &ToolSchema) -> Vec<u8> {
    json(&WireTool::Function { name, description, parameters })
}
