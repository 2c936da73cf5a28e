//! A request as a ConverseStream body.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::family;
use crate::base::Failure;
use crate::llm::body::{RequestOptions, add_array, json};
use crate::llm::prompt_cache::MARKED_TURNS;
use crate::llm::wire::anthropic::REDACTED;
use crate::llm::{Block, Image, Message, Quirks, Request, Retention, Role, ToolSchema};

/// The assistant's turn between tool results and text, for a model that refuses them in one turn.
const SEPARATOR: &[u8] = br#"{"text":"I have the results."}"#;

/// Content blocks, joined by commas, and who they are from.
struct Part<'a> {
    role: Role,
    blocks: Cow<'a, [u8]>,
    ends_shared_prefix: bool,
}

pub(in crate::llm) fn encode(request: &Request, options: RequestOptions<'_>) -> Result<Vec<u8>, Failure> {
    let Request { route, system, tools, .. } = request;
    let quirks = options.quirks;
    let mut settings = json!({ "inferenceConfig": inference(request, options) });
    if let Some(effort) = options.effort {
        settings["additionalModelRequestFields"] = family::thinking(&route.model, effort, options)?;
    }
    let mut body = json(&settings);
    let cache_point = cache_point(quirks.retention);
    if !system.trim().is_empty() {
        let text = json(&json!({ "text": system }));
        add_array(&mut body, "system", &[&text[..]].into_iter().chain(cache_point).collect::<Vec<_>>());
    }
    // Only Claude is known to take a cache point after a tool result.
    let turns = turns(parts(request, quirks), cache_point.filter(|_| quirks.is_claude), quirks);
    add_array(&mut body, "messages", &turns.iter().map(Vec::as_slice).collect::<Vec<_>>());
    if !tools.is_empty() {
        let tools: Vec<_> = tools.iter().map(|each| each.wire.get(quirks, || tool(each, quirks))).collect();
        body.pop();
        body.extend_from_slice(br#","toolConfig":{"tools":["#);
        body.extend(tools.join(&b','));
        body.extend_from_slice(b"]}}");
    }
    Ok(body)
}

fn inference(Request { route, .. }: &Request, options: RequestOptions<'_>) -> Value {
    let mut config = json!({});
    if let Some(max_tokens) = options.max_tokens {
        config["maxTokens"] = max_tokens.into();
    }
    if let Some(temperature) = route.temperature.filter(|_| options.quirks.temperature) {
        config["temperature"] = temperature.into();
    }
    if !route.stop.is_empty() {
        config["stopSequences"] = json!(route.stop);
    }
    config
}

fn cache_point(retention: Retention) -> Option<&'static [u8]> {
    match retention {
        Retention::None => None,
        Retention::Short => Some(br#"{"cachePoint":{"type":"default"}}"#),
        Retention::Long => Some(br#"{"cachePoint":{"type":"default","ttl":"1h"}}"#),
    }
}

fn parts(request: &Request, quirks: Quirks) -> Vec<Part<'_>> {
    let shared = request.shared_messages();
    let mut parts = Vec::with_capacity(request.messages.len());
    for (index, message) in request.messages.iter().enumerate() {
        let ends_shared_prefix = index + 1 == shared;
        if request.tools.is_empty() {
            let role = if message.role == Role::Tool { Role::User } else { message.role };
            parts.push(Part {
                role,
                blocks: without_tool_blocks(message, quirks).into(),
                ends_shared_prefix,
            });
            continue;
        }
        let blocks = message.wire.get(quirks, || blocks(message, quirks));
        parts.push(Part { role: message.role, blocks: blocks.into(), ends_shared_prefix });
        if message.role == Role::Tool && !holds_images(message, quirks) {
            parts.push(Part {
                role: Role::User,
                blocks: join(message.images().map(image)).into(),
                ends_shared_prefix,
            });
        }
    }
    parts.retain(|part| !part.blocks.is_empty());
    parts
}

/// Roles must alternate, and tool results must open the user's turn.
fn turns(mut parts: Vec<Part<'_>>, cache_point: Option<&[u8]>, quirks: Quirks) -> Vec<Vec<u8>> {
    let mut marks = MARKED_TURNS;
    let mut newest_first = Vec::new();
    for run in parts.chunk_by_mut(|a, b| (a.role == Role::Assistant) == (b.role == Role::Assistant)).rev() {
        run.sort_by_key(|part| part.role != Role::Tool);
        let role = if run[0].role == Role::Assistant { "assistant" } else { "user" };
        let is_marked = role == "user" && marks > 0;
        marks -= usize::from(is_marked);
        let mut content: Vec<&[u8]> = Vec::new();
        for (index, part) in run.iter().enumerate() {
            content.push(&part.blocks);
            content.extend(
                cache_point.filter(|_| part.ends_shared_prefix || is_marked && index + 1 == run.len()),
            );
        }
        let results = run.iter().filter(|part| part.role == Role::Tool).count();
        if quirks.isolates_tool_blocks && (1..run.len()).contains(&results) {
            newest_first.extend([turn(role, &content.split_off(results)), turn("assistant", &[SEPARATOR])]);
        }
        newest_first.push(turn(role, &content));
    }
    newest_first.reverse();
    newest_first
}

fn turn(role: &str, content: &[&[u8]]) -> Vec<u8> {
    let mut turn = json(&json!({ "role": role }));
    add_array(&mut turn, "content", content);
    turn
}

fn join(blocks: impl Iterator<Item = Value>) -> Vec<u8> {
    blocks.map(|block| json(&block)).collect::<Vec<_>>().join(&b',')
}

/// Whether a tool result may hold its images. Otherwise they follow the results of the turn.
fn holds_images(result: &Message, quirks: Quirks) -> bool {
    quirks.is_claude && !result.is_error
}

fn blocks(message: &Message, quirks: Quirks) -> Vec<u8> {
    if message.role == Role::Tool {
        return json(&tool_result(message, quirks));
    }
    let drops_text = quirks.isolates_tool_blocks && message.tool_calls().next().is_some();
    let kept = message.content.iter().filter(|each| !(drops_text && matches!(each, Block::Text { .. })));
    join(kept.filter_map(|each| block(each, quirks)))
}

fn tool_result(message: &Message, quirks: Quirks) -> Value {
    let kept = message
        .content
        .iter()
        .filter(|each| holds_images(message, quirks) || matches!(each, Block::Text { .. }));
    let mut content: Vec<_> = kept.filter_map(|each| block(each, quirks)).collect();
    if content.is_empty() {
        content.push(json!({ "text": "(no output)" }));
    }
    let mut result = json!({ "toolUseId": message.tool_call_id, "content": content });
    // Most other models refuse the field. The text of a failure says that it is one.
    if quirks.is_claude && message.is_error {
        result["status"] = "error".into();
    }
    json!({ "toolResult": result })
}

/// Bedrock refuses calls and results in a request that offers no tools, so they become text.
fn without_tool_blocks(message: &Message, quirks: Quirks) -> Vec<u8> {
    let heading = message.tool_call_id.iter().map(|id| json!({ "text": format!("[result of call {id}]") }));
    let blocks = message.content.iter().filter_map(|each| match each {
        Block::ToolCall(call) => {
            Some(json!({ "text": format!("[call {}: {} {}]", call.id, call.name, call.arguments) }))
        }
        _ => block(each, quirks),
    });
    join(heading.chain(blocks))
}

/// `None` for a block that Bedrock would reject: blank text, or reasoning without a signature.
fn block(block: &Block, quirks: Quirks) -> Option<Value> {
    Some(match block {
        Block::Text { text } if text.trim().is_empty() => return None,
        Block::Text { text } => json!({ "text": text }),
        Block::Reasoning { text, signature } => {
            let content = match signature.as_deref().map(|signature| signature.strip_prefix(REDACTED)) {
                Some(Some(data)) => json!({ "redactedContent": data }),
                Some(None) => json!({ "reasoningText": { "text": text, "signature": signature } }),
                None if quirks.replays_reasoning => json!({ "reasoningText": { "text": text } }),
                None => return None,
            };
            json!({ "reasoningContent": content })
        }
        Block::Image { attachment } => image(attachment),
        Block::ToolCall(call) => {
            // Only an object is accepted. The result tells the model of arguments that did not parse.
            let mut input =
                Value::Object(serde_json::from_str::<Map<_, _>>(&call.arguments).unwrap_or_default());
            remove_empty_keys(&mut input);
            json!({ "toolUse": { "toolUseId": call.id, "name": call.name, "input": input } })
        }
    })
}

/// Models sometimes write one, and Bedrock would then refuse every later request.
fn remove_empty_keys(value: &mut Value) {
    match value {
        Value::Object(object) => {
            object.shift_remove("");
            object.values_mut().for_each(remove_empty_keys);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_empty_keys),
        _ => {}
    }
}

fn image(Image { media_type, data, .. }: &Image) -> Value {
    json!({ "image": { "format": media_type.trim_start_matches("image/"), "source": { "bytes": data } } })
}

fn tool(tool: &ToolSchema, quirks: Quirks) -> Vec<u8> {
    let mut spec = json!({ "name": tool.name, "inputSchema": { "json": tool.parameters_for(quirks) } });
    if !tool.description.is_empty() {
        spec["description"] = tool.description.as_str().into();
    }
    json(&json!({ "toolSpec": spec }))
}
