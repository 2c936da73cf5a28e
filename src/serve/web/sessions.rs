//! Listing, starting, renaming, forking and deleting sessions.

use std::path::PathBuf;

use axum::Json;
use axum::extract::{Path, Query};
use serde::Deserialize;
use serde_json::json;

use super::reply::Reply;
use super::transcript::{self, Since};
use super::{State, actions};
use crate::base::blocking::off_thread;
use crate::base::expand_tilde;
use crate::harness::Choices;
use crate::serve::OpenSession;
use crate::session::Folder;

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    q: String,
}

pub(super) async fn list(site: State, Query(Search { q }): Query<Search>) -> Reply {
    let home = site.hub.env.home.clone();
    let (listings, faults) = off_thread(move || Folder::search(&home, &q)).await;
    let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
    Ok(Json(json!({ "sessions": listings, "faults": faults, "busy": site.conversations.busy() })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct New {
    workspace: Option<PathBuf>,
    preset: Option<String>,
    model: Option<String>,
    permission: Option<String>,
    /// The first message.
    text: Option<String>,
}

/// Creates a session and returns its id. It is stored only once something has happened in it.
pub(super) async fn create(site: State, Json(new): Json<New>) -> Reply<String> {
    let New { workspace, preset, model, permission, text } = new;
    let (workspace, choices) =
        (workspace.as_deref().map(expand_tilde), Choices { preset, permission, model });
    let conversation =
        site.conversations.create(OpenSession { workspace, choices, ..OpenSession::default() }).await?;
    if let Some(text) = text {
        actions::enter(conversation.clone(), text).await?;
    }
    Ok(Json(conversation.id().to_owned()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Renamed {
    title: String,
}

pub(super) async fn rename(
    site: State,
    Path(id): Path<String>,
    Json(Renamed { title }): Json<Renamed>,
) -> Reply<()> {
    let folder = Folder::find(&site.hub.env.home, &id)?;
    Ok(Json(off_thread(move || folder.rename(&title)).await?))
}

pub(super) async fn remove(site: State, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(site.conversations.delete(&id).await?))
}

/// Gives the id of the copy.
pub(super) async fn fork(site: State, Path(id): Path<String>) -> Reply<String> {
    let home = site.hub.env.home.clone();
    let folder = Folder::find(&home, &id)?;
    Ok(Json(off_thread(move || folder.fork(&home)).await?.id))
}

pub(super) async fn subagent(
    site: State,
    Path((id, child)): Path<(String, String)>,
    Query(since): Query<Since>,
) -> Reply {
    transcript::of_child(&Folder::find(&site.hub.env.home, &id)?.children(), &child, since).await
}
