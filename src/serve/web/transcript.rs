//! The events of a session as the items that the page shows. `js/ui/app/types.d.ts` has their shapes.

use std::path::Path;
use std::sync::Arc;

use axum::Json;
use console::strip_ansi_codes;
use serde::Deserialize;
use serde_json::{Value, json};

use super::markdown::to_html;
use super::reply::Reply;
use crate::base::blocking::off_thread;
use crate::serve::{Card, PartialReply, USER_SHELL};
use crate::session::{Body, Event, Stored, TurnEnd};

pub(super) fn items(events: &[Arc<Event>]) -> Vec<Value> {
    events.iter().filter_map(|event| item(event)).collect()
}

#[derive(Deserialize)]
pub(super) struct Since {
    /// The length that the log had when the page last asked.
    from: Option<u64>,
}

/// The transcript items of the child agent whose log is in `folder`. A page that follows the log also gets its length,
/// and no items unless that has changed.
pub(super) async fn of_child(folder: &Path, child: &str, Since { from }: Since) -> Reply {
    if !child.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        return Err(format!("{child:?} is not the id of an agent").into());
    }
    let log = folder.join(format!("{child}.jsonl"));
    // A child that has only just started has no log yet.
    let bytes = log.metadata().map_or(0, |metadata| metadata.len());
    let read = move || Stored::read(&log).map(|stored| items(&stored.events));
    Ok(Json(match from {
        None => off_thread(read).await?.into(),
        Some(known) if known == bytes => json!({ "bytes": bytes, "items": [] }),
        Some(_) => json!({ "bytes": bytes, "items": off_thread(read).await? }),
    }))
}

pub(super) fn item(event: &Event) -> Option<Value> {
    if let Some(card) = Card::of(event) {
        return Some(json!(card));
    }
    Some(match &event.body {
        Body::User(message) if message.source.kind == "attachment" => {
            json!({ "kind": "attachment", "text": message.source.details.get("summary")? })
        }
        // These tell the model of something that the transcript already shows.
        Body::User(message) if [USER_SHELL, "undo"].contains(&message.source.kind.as_str()) => return None,
        Body::User(message) if message.source.leads() => return None,
        Body::User(message) if message.source.is_user() => json!({ "kind": "user", "text": message.text() }),
        Body::User(message) => {
            let (source, text) = (&message.source, message.text());
            let summary = source.details.get("summary").and_then(Value::as_str);
            json!({ "kind": "note", "source": source.kind, "summary": summary, "text": strip_ansi_codes(&text) })
        }
        _ if event.replaces.is_some() => return None,
        Body::Assistant(reply) => {
            let reasoning = PartialReply::of(&reply.message.content).reasoning;
            json!({ "kind": "assistant", "html": to_html(&reply.message.text()), "reasoning": reasoning })
        }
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
                    json!({ "kind": "command", "text": strip_ansi_codes(text("text")), "failed": text("kind") == "error" })
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}
