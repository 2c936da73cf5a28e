//! Listing, starting, driving and forking sessions.

use std::path::PathBuf;

use axum::Json;
use axum::extract::{Path, Query};
use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::reply::{HttpError, Reply};
use super::{State, transcript};
use crate::base::Home;
use crate::base::blocking::off_thread;
use crate::harness::Choices;
use crate::serve::{Conversation, OpenSession, Response};
use crate::services::jobs::Jobs;
use crate::services::permission;
use crate::session::{Folder, JsonlFile};

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    q: String,
}

pub(super) async fn list(site: State, Query(Search { q }): Query<Search>) -> Reply {
    // JSON-escape the query, because it is matched against the raw lines of the log.
    let quoted = json!(q.trim()).to_string();
    let words = Regex::new(&format!("(?i){}", regex::escape(&quoted[1..quoted.len() - 1])))?;
    let home = site.hub.env.home.clone();
    let (listings, faults) = off_thread(move || {
        let (mut listings, faults) = Folder::list(&home);
        listings
            .retain(|listing| words.is_match(listing.cwd.as_bytes()) || mentions(&home, &listing.id, &words));
        (listings, faults)
    })
    .await;
    let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
    Ok(Json(json!({ "sessions": listings, "faults": faults, "busy": site.conversations.busy() })))
}

/// Whether the user or the model has said `words`.
fn mentions(home: &Home, id: &str, words: &Regex) -> bool {
    let is_said = |line: &[u8]| {
        let Ok(event) = serde_json::from_slice::<Value>(line) else { return false };
        let content = match event["type"].as_str() {
            Some("user/message") if event["data"]["source"]["kind"] == "user" => &event["data"]["content"],
            Some("assistant/message") => &event["data"]["message"]["content"],
            _ => return false,
        };
        content
            .as_array()
            .into_iter()
            .flatten()
            .any(|block| words.is_match(block["text"].to_string().as_bytes()))
    };
    let log = Folder::named(home, id)
        .ok()
        .and_then(|folder| JsonlFile::read(&folder.log()).ok())
        .unwrap_or_default();
    log.lines().map(str::as_bytes).any(|line| words.is_match(line) && is_said(line))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct New {
    workspace: Option<PathBuf>,
    preset: Option<String>,
    model: Option<String>,
    permission: Option<String>,
    text: String,
}

/// Creates a session, sends its first message and returns its id. Until then the page can change any choice.
pub(super) async fn create(site: State, Json(new): Json<New>) -> Reply<String> {
    let New { workspace, preset, model, permission, text } = new;
    let choices = Choices { preset, permission, model };
    let conversation =
        site.conversations.create(OpenSession { workspace, choices, ..OpenSession::default() }).await?;
    send(&conversation, &text).await?;
    Ok(Json(conversation.id().to_owned()))
}

/// Returns only the errors that are not logged, so that the page keeps the unsent text. A slash command's result
/// reaches the page through the log.
async fn send(conversation: &Conversation, text: &str) -> Result<(), HttpError> {
    if text.trim().is_empty() {
        return Err("there is no message".into());
    }
    if !text.trim_start().starts_with('/') {
        conversation.agent.check_route()?;
    }
    let _logged = conversation.submit(text).await;
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    Send(String),
    Cancel,
    Answer { ask: u64, response: Response },
    Model(String),
    Permission(String),
    KillJob(String),
}

pub(super) async fn act(site: State, Path(id): Path<String>, Json(action): Json<Action>) -> Reply<()> {
    let (conversation, _) = site.conversations.get(&id).await?;
    let agent = &conversation.agent;
    match action {
        Action::Send(text) => send(&conversation, &text).await?,
        Action::Cancel => conversation.cancel(),
        Action::Answer { ask, response } => conversation.answer(ask, response)?,
        Action::Model(choice) => drop(conversation.set_model(&choice)),
        Action::Permission(name) => agent.set_permissions(permission::resolve(&agent.scope, Some(&name))?),
        Action::KillJob(job) => {
            Jobs::find(agent, &job).map_err(|error| error.message)?.kill(Some("the user stopped it".into()));
        }
    }
    Ok(Json(agent.checkpoint()?))
}

/// Gives the id of the copy.
pub(super) async fn fork(site: State, Path(id): Path<String>) -> Reply<String> {
    let home = site.hub.env.home.clone();
    let folder = Folder::find(&home, &id)?;
    Ok(Json(off_thread(move || folder.fork(&home)).await?.id))
}

pub(super) async fn subagent(site: State, Path((id, child)): Path<(String, String)>) -> Reply<Vec<Value>> {
    transcript::of_child(&Folder::find(&site.hub.env.home, &id)?.children(), &child).await
}
