//! What the page asks of an open session.

use std::sync::Arc;

use axum::Json;
use axum::extract::Path;
use serde::Deserialize;
use serde_json::{Value, json};

use super::State;
use super::reply::{HttpError, Reply};
use crate::serve::{Conversation, Entered, Response};
use crate::services::jobs::Jobs;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    /// Answered with what became of the line.
    Send(String),
    /// Answered with the text of the pending message, unless it is too late.
    TakeBack(String),
    Cancel,
    Answer {
        ask: u64,
        response: Response,
    },
    Model(String),
    Permission(String),
    KillJob(String),
}

pub(super) async fn act(site: State, Path(id): Path<String>, Json(action): Json<Action>) -> Reply {
    let (conversation, _) = site.conversations.get(&id).await?;
    let mut reply = Value::Null;
    match action {
        Action::Send(line) => reply = json!(enter(conversation.clone(), line).await?),
        // A failure to store this must not keep the text from the page.
        Action::TakeBack(message) => return Ok(Json(json!(conversation.take_back(&message)))),
        Action::Cancel => conversation.cancel(),
        Action::Answer { ask, response } => conversation.answer(ask, response)?,
        Action::Model(choice) if choice.trim().is_empty() => return Err("name a model".into()),
        Action::Model(choice) => drop(conversation.set_model(choice.trim())),
        Action::Permission(name) => conversation.set_permission(&name)?,
        Action::KillJob(job) => {
            let job = Jobs::find(&conversation.agent, &job).map_err(|error| error.message)?;
            job.kill(Some("the user stopped it".into()));
        }
    }
    conversation.agent.checkpoint()?;
    Ok(Json(reply))
}

/// Returns only the errors that are not logged, for which the page puts the line back in its box.
pub(super) async fn enter(conversation: Arc<Conversation>, line: String) -> Result<Entered, HttpError> {
    if line.trim().is_empty() {
        return Err("there is no message".into());
    }
    if !line.trim_start().starts_with(['/', '!']) {
        conversation.agent.check_route()?;
    }
    // In a task of its own, a command goes on when its page is closed.
    let entering = tokio::spawn(async move {
        let session = &conversation.agent.session;
        let before = session.next_seq();
        let is_logged =
            || session.events_from(before).iter().any(|event| event.body.kind() == "command/done");
        match conversation.enter(&line, &[]).await {
            Err(failure) if is_logged() => Ok(Entered::Ran { text: failure.message }),
            entered => entered,
        }
    });
    Ok(entering.await??)
}
