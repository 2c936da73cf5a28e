//! A request as a Chat Completions body.

use serde::Serialize;
use serde_json::Value;

use crate::llm::{Block, Message, Quirks, Request, Role, ToolSchema};

#[derive(Serialize)]
struct Settings<'a> {
    model: &'a str,
    stream: bool,
    stream_options: StreamOptions,
    max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Thinking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    stop: &'a [String],
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Thinking {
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

/// The body for `request`. An `effort` of `None` asks for no thinking.
pub(crate) fn encode(request: &Request, quirks: Quirks, effort: Option<&str>, max_tokens: u64) -> Vec<u8> {
    let Request { route, system, tools, messages } = request;
    let thinking = if effort.is_some() { Thinking::Enabled } else { Thinking::Disabled };
    let mut body = json(&Settings {
        model: &route.model,
        stream: true,
        stream_options: StreamOptions { include_usage: true },
        max_tokens,
        thinking: quirks.thinking_switch.then_some(thinking),
        reasoning_effort: effort,
        temperature: route.temperature,
        stop: &route.stop,
    });
    let system = (!system.is_empty()).then(|| json(&WireMessage::System { content: system }));
    let messages = messages.iter().map(|each| each.wire.get(quirks, || message(each, quirks)));
    let messages: Vec<_> = system.as_deref().into_iter().chain(messages).collect();
    let tools: Vec<_> = tools.iter().map(|each| each.wire.get(quirks, || tool(each))).collect();

    const FRAMING: usize = r#","messages":[],"tools":[]"#.len();
    body.reserve_exact(FRAMING + messages.iter().chain(&tools).map(|item| item.len() + 1).sum::<usize>());
    add_array(&mut body, "messages", &messages);
    if !tools.is_empty() {
        add_array(&mut body, "tools", &tools);
    }
    body
}

/// Adds a member to a serialised object that has others.
fn add_array(object: &mut Vec<u8>, name: &str, items: &[&[u8]]) {
    object.pop();
    for part in [",\"", name, "\":["] {
        object.extend_from_slice(part.as_bytes());
    }
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            object.push(b',');
        }
        object.extend_from_slice(item);
    }
    object.extend_from_slice(b"]}");
}

fn message(message: &Message, quirks: Quirks) -> Vec<u8> {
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
                    function: Invocation { name: &call.name, arguments: &call.arguments },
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

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("wire types have only string keys")
}
