//! Workflow runs, read from their journals, so that it does not matter which process runs them.

use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::{Path, Query};
use axum::response::Response;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::reply::{HttpError, Reply, lines};
use super::{State, transcript};
use crate::base::blocking::off_thread;
use crate::workflow::{Folder, Follower, Overview};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A busy run is read less often, so that watching takes at most a fifth of a core.
const REST_FACTOR: u32 = 4;

#[derive(Deserialize)]
pub(super) struct ListOptions {
    sizes: Option<bool>,
}

pub(super) async fn list(site: State, Query(ListOptions { sizes }): Query<ListOptions>) -> Json<Value> {
    let (runs, faults) = off_thread(move || match sizes {
        Some(false) => site.overviews.lock().refresh(&site.hub.env.home),
        _ => Overview::all(&site.hub.env.home),
    })
    .await;
    Json(json!({ "runs": runs, "faults": faults.iter().map(ToString::to_string).collect::<Vec<_>>() }))
}

#[derive(Deserialize)]
pub(super) struct StreamOptions {
    /// The reader merges partial reports.
    #[serde(default)]
    merge: bool,
}

pub(super) async fn stream(
    site: State,
    Path(id): Path<String>,
    Query(StreamOptions { merge }): Query<StreamOptions>,
) -> Result<Response, HttpError> {
    let folder = Folder::find(&site.hub.env.home, &id)?;
    let mut follower = off_thread(move || Follower::open(folder, merge)).await?;
    Ok(lines(move |lines| async move {
        loop {
            let began = Instant::now();
            let update;
            (update, follower) = off_thread(move || (follower.update(), follower)).await;
            let rest = POLL_INTERVAL.max(began.elapsed() * REST_FACTOR);
            match update {
                Ok(Some(update)) => lines.send(update).await,
                Ok(None) => {}
                Err(error) => return lines.send(json!({ "closed": error.to_string() })).await,
            }
            sleep(rest).await;
        }
    }))
}

pub(super) async fn child(
    site: State,
    Path((id, child)): Path<(String, String)>,
    Query(since): Query<transcript::Since>,
) -> Reply {
    transcript::of_child(&Folder::find(&site.hub.env.home, &id)?.agents(), &child, since).await
}

pub(super) async fn stop(site: State, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(Folder::find(&site.hub.env.home, &id)?.ask_to_stop()?))
}
