//! Workflow runs, read from their journals, so that it does not matter which process runs them.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::Path;
use axum::response::Response;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::reply::{HttpError, Reply, lines};
use super::{State, transcript};
use crate::base::blocking::off_thread;
use crate::workflow::{Fold, Folder, NewLimits, Overview};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A long journal is read less often, so that watching takes at most a fifth of a core.
const REST_FACTOR: u32 = 4;

pub(super) async fn list(site: State) -> Json<Value> {
    let home = site.hub.env.home.clone();
    let (runs, faults) = off_thread(move || Overview::all(&home)).await;
    Json(json!({ "runs": runs, "faults": faults.iter().map(ToString::to_string).collect::<Vec<_>>() }))
}

/// The state of a run as last sent to one page, so that only changes are sent.
struct SentRun {
    folder: Folder,
    /// The length of the journal, and whether it had a writer.
    stamp: Option<(u64, bool)>,
    /// A hash of each agent.
    agents: Vec<u64>,
    hasher: RandomState,
}

impl SentRun {
    /// The report without its agents, plus the changed agents with their indexes. `None` if nothing changed.
    fn changes(&mut self) -> io::Result<Option<Value>> {
        let is_live = self.folder.is_live();
        let stamp = Some((self.folder.journal().metadata()?.len(), is_live));
        if std::mem::replace(&mut self.stamp, stamp) == stamp {
            return Ok(None);
        }
        let fold = Fold::read(&self.folder)?;
        let mut report = fold.report(is_live);
        let (agents, mut changed) = (std::mem::take(&mut report.agents), Vec::new());
        self.agents.resize(agents.len(), 0);
        for (index, (agent, sent)) in agents.iter().zip(&mut self.agents).enumerate() {
            let hash = self.hasher.hash_one(serde_json::to_vec(agent)?);
            changed.extend((std::mem::replace(sent, hash) != hash).then_some((index, agent)));
        }
        Ok(Some(
            json!({ "report": serde_json::to_value(&report)?, "changed": serde_json::to_value(changed)? }),
        ))
    }
}

pub(super) async fn stream(site: State, Path(id): Path<String>) -> Result<Response, HttpError> {
    let folder = Folder::find(&site.hub.env.home, &id)?;
    let mut sent = SentRun { folder, stamp: None, agents: Vec::new(), hasher: RandomState::new() };
    Ok(lines(move |lines| async move {
        loop {
            let began = Instant::now();
            let changes;
            (changes, sent) = off_thread(move || (sent.changes(), sent)).await;
            let rest = POLL_INTERVAL.max(began.elapsed() * REST_FACTOR);
            match changes {
                Ok(Some(changes)) => lines.send(changes).await,
                Ok(None) => {}
                Err(error) => return lines.send(json!({ "closed": error.to_string() })).await,
            }
            sleep(rest).await;
        }
    }))
}

pub(super) async fn child(site: State, Path((id, child)): Path<(String, String)>) -> Reply<Vec<Value>> {
    transcript::of_child(&Folder::find(&site.hub.env.home, &id)?.agents(), &child).await
}

pub(super) async fn stop(site: State, Path(id): Path<String>) -> Reply<()> {
    Ok(Json(Folder::find(&site.hub.env.home, &id)?.ask_to_stop()?))
}

/// Resumes the run in a child process, which uses the run's own folder and configuration. The process is killed when
/// the server stops.
pub(super) async fn resume(site: State, Path(id): Path<String>, Json(limits): Json<NewLimits>) -> Reply<()> {
    let folder = Folder::find(&site.hub.env.home, &id)?;
    if folder.is_live() {
        return Err(format!("the run `{id}` is still going on").into());
    }
    let length = || folder.journal().metadata().map(|metadata| metadata.len());
    let before = length()?;
    let process = tokio::process::Command::new(std::env::current_exe()?)
        .args(limits.arguments(&id))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let ended = tokio::spawn(site.closing.clone().run_until_cancelled_owned(process.wait_with_output()));
    while !ended.is_finished() && length()? == before {
        sleep(POLL_INTERVAL / 4).await;
    }
    if length()? != before {
        return Ok(Json(()));
    }
    let said = ended.await?.transpose()?.map(|output| output.stderr).unwrap_or_default();
    Err(String::from_utf8_lossy(&said).into())
}
