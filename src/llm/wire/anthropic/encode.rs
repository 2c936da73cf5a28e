//! A request as a Messages body.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::REDACTED;
use crate::base::{Code, Failure};
use crate::llm::body::{RequestOptions, add_array, json};
use crate::llm::prompt_cache::{self, MARKED_TURNS};
use crate::llm::{Block, Budgets, Message, Quirks, Request, Retention, Role, Thinking, ToolSchema};

const MIN_BUDGET: u64 = 1024;

/// One message of a turn.
struct Part<'a> {
    role: Role,
    blocks: &'a [u8],
    is_breakpoint: bool,
}

pub(in crate::llm) fn encode(request: &Request, options: RequestOptions<'_>) -> Result<Vec<u8>, Failure> {
    let Request { system, tools, messages, .. } = request;
    let quirks = options.quirks;
    let mut body = json(&settings(request, options)?);
    if !system.trim().is_empty() {
        let mut block = json(&json!({ "type": "text", "text": system }));
        mark(&mut block, quirks.retention);
        add_array(&mut body, "system", &[&block]);
    }
    let shared = request.shared_messages();
    let parts = messages.iter().enumerate().map(|(index, each)| Part {
        role: each.role,
        blocks: each.wire.get(quirks, || blocks(each, quirks)),
        is_breakpoint: index + 1 == shared,
    });
    let turns = turns(parts.filter(|part| !part.blocks.is_empty()).collect(), quirks);
    add_array(&mut body, "messages", &turns.iter().map(Vec::as_slice).collect::<Vec<_>>());
    if !tools.is_empty() {
        let tools: Vec<_> = tools.iter().map(|each| each.wire.get(quirks, || tool(each, quirks))).collect();
        add_array(&mut body, "tools", &tools);
    }
    Ok(body)
}

fn settings(Request { route, .. }: &Request, options: RequestOptions<'_>) -> Result<Value, Failure> {
    let mut settings = json!({ "model": route.model, "stream": true, "max_tokens": options.max_tokens });
    match (options.quirks.thinking, options.effort) {
        (Thinking::Switch, None) => settings["thinking"] = json!({ "type": "disabled" }),
        (_, None) => {}
        (Thinking::Budget, Some(effort)) => {
            let budget = budget(effort, options.budgets, options.max_tokens.unwrap_or(u64::MAX))?;
            settings["thinking"] = json!({ "type": "enabled", "budget_tokens": budget });
        }
        (thinking, Some(effort)) => {
            let kind = if thinking == Thinking::Switch { "enabled" } else { "adaptive" };
            settings["thinking"] = json!({ "type": kind });
            settings["output_config"] = json!({ "effort": effort });
        }
    }
    if let Some(temperature) = route.temperature.filter(|_| options.quirks.temperature) {
        settings["temperature"] = temperature.into();
    }
    if !route.stop.is_empty() {
        settings["stop_sequences"] = json!(route.stop);
    }
    Ok(settings)
}

/// Thinking counts against `max_tokens`, so room is kept for the answer.
pub(in crate::llm::wire) fn budget(effort: &str, budgets: Budgets, max_tokens: u64) -> Result<u64, Failure> {
    if max_tokens <= MIN_BUDGET {
        let message =
            format!("thinking needs maxTokens above {MIN_BUDGET}; raise it or set the effort to off");
        return Err(Failure::new(Code::InvalidRequest, message));
    }
    let wanted = match effort {
        "minimal" => budgets.minimal.unwrap_or(1024),
        "low" => budgets.low.unwrap_or(2048),
        "medium" => budgets.medium.unwrap_or(8192),
        "xhigh" | "max" => budgets.high.unwrap_or(0).max(32_768),
        _ => budgets.high.unwrap_or(16_384),
    };
    Ok(u64::from(wanted).min(max_tokens / 4 * 3).max(MIN_BUDGET))
}

/// Roles must alternate, and tool results must open the user's turn.
fn turns(mut parts: Vec<Part<'_>>, quirks: Quirks) -> Vec<Vec<u8>> {
    let mut marks = MARKED_TURNS;
    let runs = parts.chunk_by_mut(|a, b| (a.role == Role::Assistant) == (b.role == Role::Assistant));
    let newest_first = runs.rev().map(|run| {
        run.sort_by_key(|part| part.role != Role::Tool);
        let from_user = run[0].role != Role::Assistant;
        if from_user && marks > 0 {
            marks -= 1;
            run[run.len() - 1].is_breakpoint = true;
        }
        let marked = run.iter().map(|part| {
            let mut blocks = Cow::from(part.blocks);
            if part.is_breakpoint {
                mark(blocks.to_mut(), quirks.retention);
            }
            blocks
        });
        let content = marked.collect::<Vec<_>>().join(&b',');
        let mut turn = json(&json!({ "role": if from_user { "user" } else { "assistant" } }));
        add_array(&mut turn, "content", &[&content]);
        turn
    });
    let mut turns: Vec<_> = newest_first.collect();
    turns.reverse();
    turns
}

/// Makes the last of `blocks` a cache breakpoint.
fn mark(blocks: &mut Vec<u8>, retention: Retention) {
    prompt_cache::mark(blocks, "}".len(), retention);
}

/// The blocks of a message, joined by commas.
fn blocks(message: &Message, quirks: Quirks) -> Vec<u8> {
    if message.role == Role::Tool {
        let text = message.text();
        let content = match message.images().next() {
            Some(_) => message.content.iter().filter_map(|each| block(each, quirks)).collect(),
            None if text.trim().is_empty() => "(no output)".into(),
            None => Value::from(text),
        };
        return json(&json!({
            "type": "tool_result",
            "tool_use_id": message.tool_call_id,
            "content": content,
            "is_error": message.is_error,
        }));
    }
    let mut blocks: Vec<_> = message.content.iter().filter_map(|each| block(each, quirks)).collect();
    let has = |kind: &str| blocks.iter().any(|block| block["type"] == kind);
    if quirks.replays_reasoning && has("tool_use") && !has("thinking") {
        // DeepSeek wants thinking before every call, even one that it made without thinking.
        blocks.insert(0, json!({ "type": "thinking", "thinking": "", "signature": "" }));
    }
    blocks.iter().map(json).collect::<Vec<_>>().join(&b',')
}

/// `None` for a block that the provider would reject: blank text, or thinking without a signature.
fn block(block: &Block, quirks: Quirks) -> Option<Value> {
    match block {
        Block::Text { text } => (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text })),
        Block::Reasoning { text, signature } => {
            let signature = signature.as_deref().or(quirks.replays_reasoning.then_some(""))?;
            Some(match signature.strip_prefix(REDACTED) {
                Some(data) => json!({ "type": "redacted_thinking", "data": data }),
                None => json!({ "type": "thinking", "thinking": text, "signature": signature }),
            })
        }
        Block::Image { attachment } => Some(json!({
            "type": "image",
            "source": { "type": "base64", "media_type": attachment.media_type, "data": attachment.data },
        })),
        Block::ToolCall(call) => {
            // Only an object is accepted. The result tells the model of arguments that did not parse.
            let input: Map<String, Value> = serde_json::from_str(&call.arguments).unwrap_or_default();
            Some(json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input }))
        }
    }
}

fn tool(tool: &ToolSchema, quirks: Quirks) -> Vec<u8> {
    let schema = tool.parameters_for(quirks);
    json(&json!({ "name": tool.name, "description": tool.description, "input_schema": schema }))
}
