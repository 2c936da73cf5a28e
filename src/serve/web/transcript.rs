//! The events of a session as the items that the page shows. `js/ui/app/types.d.ts` has their shapes.

use std::path::Path;
use std::sync::Arc;

use axum::Json;
use serde_json::{Value, json};

use super::markdown::to_html;
use super::reply::Reply;
use crate::base::blocking::off_thread;
use crate::llm::Block;
use crate::serve::CallSummary;
use crate::session::{Body, Event, Stored, TurnEnd};

pub(super) fn items(events: &[Arc<Event>]) -> Vec<Value> {
    events.iter().filter_map(|event| item(event)).collect()
}

/// The transcript items of the child agent whose log is in `folder`.
pub(super) async fn of_child(folder: &Path, child: &str) -> Reply<Vec<Value>> {
    if !child.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        return Err(format!("{child:?} is not the id of an agent").into());
    }
    let log = folder.join(format!("{child}.jsonl"));
    Ok(Json(off_thread(move || Stored::read(&log).map(|stored| items(&stored.events))).await?))
}

pub(super) fn item(event: &Event) -> Option<Value> {
    Some(match &event.body {
        Body::User(message) if message.source.leads() => return None,
        Body::User(message) if message.source.is_user() => json!({ "kind": "user", "text": message.text() }),
        Body::User(message) => {
            json!({ "kind": "note", "source": message.source.kind, "text": message.text() })
        }
        _ if event.replaces.is_some() => return None,
        Body::Assistant(reply) => {
            let thought = |block: &Block| match block {
                Block::Reasoning { text, .. } => Some(text.clone()),
                _ => None,
            };
            let reasoning: String = reply.message.content.iter().filter_map(thought).collect();
            json!({ "kind": "assistant", "html": to_html(&reply.message.text()), "reasoning": reasoning })
        }
        Body::Call(call) => {
            let arguments = serde_json::from_str(&call.arguments).unwrap_or_else(|_| json!(call.arguments));
            let subject = CallSummary::of(&call.name, &arguments).subject;
            json!({ "kind": "call", "id": call.call_id, "tool": call.name, "subject": subject, "arguments": arguments })
        }
        Body::Result(result) => json!({
            "kind": "result", "id": result.message.tool_call_id, "text": result.message.text(),
            "failed": result.error.is_some(), "diff": result.meta.as_ref().and_then(|meta| meta["diff"].as_str()),
        }),
        Body::TurnEnd(ended) if ended.reason != TurnEnd::Completed => {
            json!({ "kind": "ending", "reason": ended.reason })
        }
        Body::Other { kind, data } => {
            let text = |key| data.get(key).and_then(Value::as_str).unwrap_or_default();
            match kind.as_str() {
                "command/run" => {
                    json!({ "kind": "user", "text": format!("/{} {}", text("name"), text("args")).trim_end() })
                }
                "command/done" => {
                    json!({ "kind": "command", "text": text("text"), "failed": text("kind") == "error" })
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}
