//! Streams a session to the page. The first line is a full snapshot, so reconnecting loses nothing.

use std::mem::take;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::extract::Path;
use axum::response::Response;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::markdown::to_html;
use super::reply::{HttpError, Lines, lines};
use super::{State, transcript};
use crate::agent::Status;
use crate::base::blocking::off_thread;
use crate::features::plan;
use crate::serve::{AskKind, Conversation, ConversationStatus, Subscription, Update};
use crate::services::goals::Goals;
use crate::services::jobs::Jobs;
use crate::services::subagents;
use crate::session::{Folder, Stored};

/// Jobs, subagents and the output of commands change without a session event, so they are polled at this interval.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(40);
/// A longer reply is rendered less often: one millisecond more for this many bytes.
const BYTES_PER_MS: usize = 1000;

pub(super) async fn stream(site: State, Path(id): Path<String>) -> Result<Response, HttpError> {
    let why = match site.conversations.get(&id).await {
        Ok((conversation, watching)) => {
            let (following, conversation) = (conversation.follow(), Arc::downgrade(&conversation));
            return Ok(lines(move |lines| async move {
                let _watching = watching;
                follow(&conversation, following, &lines).await;
            }));
        }
        Err(problems) => problems.to_string(),
    };
    // The session is locked by another process, or its preset is broken. Show it read-only.
    let log = Folder::find(&site.hub.env.home, &id)?.log();
    let items =
        off_thread(move || Stored::read(&log).map(|stored| transcript::items(&stored.events))).await?;
    Ok(lines(move |lines| async move {
        lines.send(json!({ "reset": true, "items": items, "closed": why })).await
    }))
}

/// Sends lines that hold the new transcript items, plus any other field that changed.
async fn follow(conversation: &Weak<Conversation>, following: Subscription, lines: &Lines) {
    let Subscription { events, mut updates, .. } = following;
    let (mut line, mut sent, mut items) = (json!({ "reset": true }), json!({}), transcript::items(&events));
    loop {
        let Some(conversation) = conversation.upgrade() else { return };
        // Drain updates before reading the partial reply, so that a finished reply is not shown twice.
        while let Ok(update) = updates.try_recv() {
            items.extend(item_of(update));
        }
        line["items"] = take(&mut items).into();
        let (partial, retry) = (conversation.partial(), conversation.feed.retry());
        let pause = FRAME
            + Duration::from_millis(((partial.text.len() + partial.reasoning.len()) / BYTES_PER_MS) as u64);
        let partial =
            json!({ "html": to_html(&partial.text), "reasoning": partial.reasoning, "retry": retry });
        let current = [
            ("partial", partial),
            ("asks", asks(&conversation)),
            ("pending", json!(conversation.pending())),
            ("output", json!(conversation.live_output())),
            ("state", state(&conversation)),
        ];
        for (name, value) in current {
            if sent[name] != value {
                line[name] = value.clone();
                sent[name] = value;
            }
        }
        drop(conversation);
        if line != json!({ "items": [] }) {
            lines.send(line).await;
        }
        sleep(pause).await;
        match timeout(POLL_INTERVAL, updates.recv()).await {
            Ok(Some(update)) => items.extend(item_of(update)),
            Ok(None) => return,
            Err(_) => {}
        }
        line = json!({});
    }
}

fn item_of(update: Update) -> Option<Value> {
    let Update::Event(event) = update else { return None };
    transcript::item(&event)
}

fn asks(conversation: &Conversation) -> Value {
    let shown = conversation.asks().into_iter().map(|ask| {
        let mut shown = json!(*ask);
        if let AskKind::Answers { questions } = &ask.wanted {
            for (index, question) in questions.iter().enumerate() {
                shown["questions"][index]["detail"] = json!(question.detail.as_deref().map(to_html));
            }
        }
        shown
    });
    shown.collect()
}

#[derive(Serialize)]
struct SessionState {
    workspace: String,
    preset: String,
    status: Status,
    plan: bool,
    todos: Value,
    goal: Value,
    jobs: Value,
    subagents: Value,
    #[serde(flatten)]
    in_force: ConversationStatus,
}

fn state(conversation: &Conversation) -> Value {
    let (agent, header) = (&conversation.agent, &conversation.agent.session.header);
    json!(SessionState {
        workspace: header.cwd.to_string_lossy().into_owned(),
        preset: header.agent_preset.clone(),
        status: agent.status(),
        plan: plan::is_active(agent),
        todos: agent.session.latest_data("todo/write").map_or(json!([]), |mut data| data["todos"].take()),
        goal: json!(Goals::current(agent)),
        jobs: Jobs::list(agent).iter().map(|job| json!(job.snapshot())).collect(),
        subagents: json!(subagents::child_summaries(agent)),
        in_force: conversation.status(),
    })
}
