//! A request as a Responses body.

use serde_json::{Value, json};

use super::OUTLINE;
use crate::base::{Code, Failure};
use crate::llm::body::{RequestOptions, add_array, json, replayable_arguments};
use crate::llm::prompt_cache::add_member;
use crate::llm::{Block, Caching, Message, Quirks, Request, Retention, Role, ToolSchema};

/// The smallest output limit that OpenAI takes.
const MIN_OUTPUT: u64 = 16;
/// Some gateways issue longer item ids than they take back.
const MAX_ITEM_ID: usize = 64;
/// For a server that refuses a request with no instructions.
const PLAIN_INSTRUCTIONS: &str = "Answer the user.";
const BREAKPOINT: &str = r#","prompt_cache_breakpoint":{"mode":"explicit"}"#;

pub(in crate::llm) fn encode(request: &Request, options: RequestOptions<'_>) -> Result<Vec<u8>, Failure> {
    let Request { system, tools, messages, .. } = request;
    let quirks = options.quirks;
    let mut body = json(&settings(request, options)?);
    let mut input: Vec<_> = messages.iter().map(|each| each.wire.get(quirks, || items(each))).collect();
    // OpenAI puts its own breakpoint at the end of the prompt, where no sibling can use it.
    let mark = |mut message: Vec<u8>| {
        if quirks.caching == Caching::Breakpoints && quirks.retention != Retention::None {
            add_member(&mut message, "}]}".len(), BREAKPOINT);
        }
        message
    };
    let last_shared = input[..request.shared_messages()].iter().rposition(|item| !item.is_empty());
    let marked = last_shared.map(|index| (index, mark(input[index].to_vec())));
    if let Some((index, message)) = &marked {
        input[*index] = message;
    }
    let system = (!system.is_empty() && !quirks.instructions).then(|| {
        let content = [json!({ "type": "input_text", "text": system })];
        mark(json(&json!({ "type": "message", "role": quirks.system_role, "content": content })))
    });
    let input: Vec<_> = system.as_deref().into_iter().chain(input).filter(|item| !item.is_empty()).collect();
    add_array(&mut body, "input", &input);
    if !tools.is_empty() {
        let tools: Vec<_> = tools.iter().map(|each| each.wire.get(quirks, || tool(each, quirks))).collect();
        add_array(&mut body, "tools", &tools);
    }
    Ok(body)
}

fn settings(request: &Request, options: RequestOptions<'_>) -> Result<Value, Failure> {
    let (Request { route, system, .. }, quirks) = (request, options.quirks);
    if !route.stop.is_empty() {
        let message =
            "the Responses API has no stop sequences; remove `stop`, or use `api: openai-completions`";
        return Err(Failure::new(Code::InvalidRequest, message));
    }
    let mut settings = json!({ "model": route.model, "stream": true});
    if quirks.declines_storage {
        settings["store"] = false.into();
    }
    if quirks.instructions {
        settings["instructions"] = json!(if system.is_empty() { PLAIN_INSTRUCTIONS } else { system });
    }
    if quirks.asks_reasoning {
        settings["include"] = json!(["reasoning.encrypted_content"]);
    }
    match options.effort.filter(|_| quirks.sends_effort) {
        None => {}
        Some("none") => settings["reasoning"] = json!({ "effort": "none" }),
        Some(effort) => settings["reasoning"] = json!({ "effort": effort, "summary": "auto" }),
    }
    if let Some(limit) = options.max_tokens.filter(|_| quirks.limits_output) {
        settings["max_output_tokens"] = limit.max(MIN_OUTPUT).into();
    }
    if let Some(temperature) = route.temperature.filter(|_| quirks.temperature) {
        settings["temperature"] = temperature.into();
    }
    if let Some(key) = request.cache_key(quirks) {
        settings["prompt_cache_key"] = key.into();
    }
    match (quirks.caching, quirks.retention) {
        (Caching::Key, Retention::Long) => settings["prompt_cache_retention"] = "24h".into(),
        (Caching::Breakpoints, Retention::Long) => settings["prompt_cache_options"] = json!({ "ttl": "12h" }),
        // Without this, the cache is written, and billed, unasked.
        (Caching::Breakpoints, Retention::None) => {
            settings["prompt_cache_options"] = json!({ "mode": "explicit" })
        }
        _ => {}
    }
    Ok(settings)
}

/// The items of a message, joined by commas.
fn items(message: &Message) -> Vec<u8> {
    match message.role {
        Role::Assistant => output(message).iter().map(json).collect::<Vec<_>>().join(&b','),
        Role::User => match parts(message) {
            parts if parts.is_empty() => Vec::new(),
            parts => json(&json!({ "type": "message", "role": "user", "content": parts })),
        },
        Role::Tool => {
            let text = message.text();
            let output: Value = match message.images().next() {
                Some(_) => parts(message).into(),
                None if text.is_empty() => "(no output)".into(),
                None => text.into(),
            };
            json(
                &json!({ "type": "function_call_output", "call_id": message.tool_call_id, "output": output }),
            )
        }
    }
}

fn parts(message: &Message) -> Vec<Value> {
    let parts = message.content.iter().filter_map(|block| match block {
        Block::Text { text } => Some(json!({ "type": "input_text", "text": text })),
        Block::Image { attachment } => {
            Some(json!({ "type": "input_image", "detail": "auto", "image_url": attachment.data_url() }))
        }
        _ => None,
    });
    parts.collect()
}

/// Reasoning is refused without the item that followed it, so it goes back only together with that item.
fn output(message: &Message) -> Vec<Value> {
    let mut outline = message.payload_list(OUTLINE);
    let mut items = Vec::new();
    for block in &message.content {
        let mut item = match block {
            Block::Text { text } => json!({ "type": "message", "role": "assistant", "content": text }),
            Block::ToolCall(call) => json!({
                "type": "function_call",
                "call_id": call.id,
                "name": call.name,
                "arguments": replayable_arguments(&call.arguments),
            }),
            _ => continue,
        };
        if let Some(at) = outline.iter().position(|entry| entry["type"] == item["type"]) {
            let reasoning = outline[..at].rsplit(|entry| entry["type"] != "reasoning").next();
            items.extend_from_slice(reasoning.unwrap_or_default());
            identify(&mut item, &outline[at]);
            outline = &outline[at + 1..];
        }
        items.push(item);
    }
    items
}

fn identify(item: &mut Value, entry: &Value) {
    if entry["phase"].is_string() {
        item["phase"] = entry["phase"].clone();
    }
    let Some(id) = entry["id"].as_str().filter(|id| id.len() <= MAX_ITEM_ID) else { return };
    item["id"] = id.into();
    if item["type"] == "message" {
        item["content"] = json!([{ "type": "output_text", "text": item["content"], "annotations": [] }]);
        item["status"] = "completed".into();
    }
}

fn tool(tool: &ToolSchema, quirks: Quirks) -> Vec<u8> {
    // By default the server makes a schema strict, and with that every optional argument required.
    json(&json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.parameters_for(quirks),
        "strict": false,
    }))
}
