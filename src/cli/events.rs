//! `headless --json`: a session's events as lines, in the shapes that dsh prints.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::terminal;
use crate::agent::{Agent, Notice};
use crate::llm::{Block, Usage};
use crate::session::{Body, Event};

/// Longer strings are cut, and their event says so. The log has them whole.
const MAX_STRING_BYTES: usize = 8192;

/// Ignores write errors. A closed pipe does not stop the task; any other error is reported with the final line.
pub(super) fn print(mut event: Value) {
    if shorten(&mut event) {
        event["truncated"] = true.into();
    }
    let _ = terminal::print(&event.to_string());
}

fn shorten(value: &mut Value) -> bool {
    match value {
        Value::String(text) if text.len() > MAX_STRING_BYTES => {
            text.truncate(text.floor_char_boundary(MAX_STRING_BYTES));
            true
        }
        Value::Array(items) => items.iter_mut().map(shorten).filter(|cut| *cut).count() > 0,
        Value::Object(members) => members.values_mut().map(shorten).filter(|cut| *cut).count() > 0,
        _ => false,
    }
}

pub(super) fn stream(agent: &Arc<Agent>) {
    print(
        json!({ "type": "session", "sessionId": agent.id(), "cwd": agent.session.header.cwd.to_string_lossy() }),
    );
    let usage = Mutex::new(None);
    agent.scope.observe(move |_, notice| {
        if let Notice::Event(event) = notice {
            project(event, &mut usage.lock()).into_iter().for_each(print);
        }
    });
}

/// Converts an event to output lines. `usage` keeps the current step's token usage until the step ends.
fn project(event: &Event, usage: &mut Option<Usage>) -> Vec<Value> {
    vec![match &event.body {
        _ if event.replaces.is_some() => return Vec::new(),
        Body::TurnStart(started) => json!({ "type": "status", "phase": "turn_start", "turn": started.turn }),
        Body::StepStart(at) => {
            json!({ "type": "status", "phase": "step_start", "turn": at.turn, "step": at.step })
        }
        Body::Assistant(reply) => {
            *usage = Some(reply.usage);
            let said = |block: &Block| match block {
                Block::Text { text } => Some(json!({ "type": "text", "text": text })),
                Block::Reasoning { text, .. } => Some(json!({ "type": "thinking", "text": text })),
                _ => None,
            };
            return reply.message.content.iter().filter_map(said).collect();
        }
        Body::Call(call) => {
            let text = if call.arguments.is_empty() { "{}" } else { &call.arguments };
            let input = serde_json::from_str(text).unwrap_or_else(|_| json!(text));
            json!({ "type": "tool_call", "callId": call.call_id, "tool": call.name, "input": input })
        }
        Body::Result(result) => {
            let (message, status) =
                (&result.message, if result.error.is_some() { "error" } else { "completed" });
            json!({ "type": "tool_result", "callId": message.tool_call_id, "status": status, "result": message.text() })
        }
        Body::StepEnd(at) => {
            let mut line = json!({ "type": "status", "phase": "step_end", "turn": at.turn, "step": at.step });
            if let Some(usage) = usage.take() {
                line["usage"] = json!(usage);
                line["usage"]["totalTokens"] = usage.total().into();
            }
            line
        }
        Body::TurnEnd(ended) => {
            json!({ "type": "status", "phase": "turn_end", "turn": ended.turn, "reason": ended.reason })
        }
        _ => return Vec::new(),
    }]
}
