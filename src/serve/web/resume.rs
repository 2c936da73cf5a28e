//! Resumes runs in child processes, so that each has its own workspace and configuration.

use std::io;
use std::pin::pin;
use std::process::{Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::Path;
use dashmap::{DashMap, Entry};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::process::{Child, Command};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::State;
use super::reply::Reply;
use crate::base::blocking::off_thread;
use crate::sandbox::{end_with_qdsh, own_executable};
use crate::workflow::{Fold, Folder, NewLimits};

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a run gets to record its end when the server stops. Then it is killed.
const STOP_GRACE: Duration = Duration::from_secs(5);

/// Resolves once the new attempt is in the journal, or with what the process said if it ended before that.
type Start = Shared<BoxFuture<'static, Result<(), String>>>;

/// The runs that this server has resumed and that are still going on, by id.
#[derive(Default)]
pub(super) struct ResumedRuns {
    running: Arc<DashMap<String, Resumed>>,
    processes: TaskTracker,
}

struct Resumed {
    limits: NewLimits,
    /// The journal's length before this attempt, which tells it from others.
    before: Option<u64>,
    start: Start,
}

impl ResumedRuns {
    /// Waits for the runs to end, which they do once the server is closing.
    pub(super) async fn finish(&self) {
        self.processes.close();
        self.processes.wait().await;
    }

    /// The same request again, as from a double click or a second tab, joins the first.
    fn start(&self, folder: Folder, limits: NewLimits, closing: CancellationToken) -> io::Result<Start> {
        let (id, journal) = (folder.id.clone(), folder.journal());
        let length = move || journal.metadata().map(|metadata| metadata.len()).ok();
        let (entry, before, is_live) = (self.running.entry(id.clone()), length(), folder.is_live());
        let still_going_on = || io::Error::other(format!("the run `{id}` is still going on"));
        // A process that has ended its attempt may still be cleaning up, and is no obstacle.
        if let Entry::Occupied(first) = &entry
            && (is_live || first.get().before == before)
        {
            let first = first.get();
            return if first.limits == limits { Ok(first.start.clone()) } else { Err(still_going_on()) };
        }
        if is_live {
            return Err(still_going_on());
        }
        let (process, running) = (start_qdsh(limits.arguments(&id), Stdio::null())?, self.running.clone());
        let ended = self.processes.spawn(async move {
            let output = supervise(process, &folder, &closing).await;
            running.remove_if(&id, |_, resumed| resumed.before == before);
            output
        });
        let start = async move {
            while !ended.is_finished() && length() == before {
                sleep(POLL_INTERVAL).await;
            }
            if length() != before {
                return Ok(());
            }
            let output = ended.await.map_err(io::Error::from).and_then(|output| output);
            Err(output.map_or_else(|error| error.to_string(), |output| complaint(&output)))
        };
        Ok(entry.insert(Resumed { limits, before, start: start.boxed().shared() }).start.clone())
    }
}

fn start_qdsh(arguments: Vec<String>, stdout: Stdio) -> io::Result<Child> {
    let mut command = Command::new(own_executable()?);
    command.args(arguments).stdin(Stdio::null()).stdout(stdout).stderr(Stdio::piped()).kill_on_drop(true);
    let child = command.spawn()?;
    end_with_qdsh(&child).map(|()| child)
}

fn complaint(output: &Output) -> String {
    match String::from_utf8_lossy(&output.stderr).trim() {
        "" => format!("qdsh ended before the run went on ({})", output.status),
        said => said.to_owned(),
    }
}

async fn supervise(process: Child, folder: &Folder, closing: &CancellationToken) -> io::Result<Output> {
    let stop = async {
        closing.cancelled().await;
        let mut deadline = pin!(sleep(STOP_GRACE));
        // Asked again and again, since the process may not have opened the run yet.
        loop {
            folder.ask_to_stop()?;
            tokio::select! {
                () = &mut deadline => return Err(io::Error::other("the server has stopped")),
                () = sleep(POLL_INTERVAL) => {}
            }
        }
    };
    tokio::select! {
        output = process.wait_with_output() => output,
        killed = stop => killed,
    }
}

/// What resuming would run, as `qdsh workflow resume --dry-run --json` gives it.
pub(super) async fn preview(site: State, Path(id): Path<String>) -> Reply {
    let folder = Folder::find(&site.hub.env.home, &id)?;
    let mut arguments = NewLimits::default().arguments(&folder.id);
    arguments.extend(["--dry-run", "--json"].map(String::from));
    let output = start_qdsh(arguments, Stdio::piped())?.wait_with_output().await?;
    if !output.status.success() {
        return Err(complaint(&output).into());
    }
    Ok(Json(serde_json::from_slice(&output.stdout)?))
}

pub(super) async fn resume(site: State, Path(id): Path<String>, Json(limits): Json<NewLimits>) -> Reply<()> {
    let folder = Folder::find(&site.hub.env.home, &id)?;
    if !folder.is_live() {
        let folder = folder.clone();
        off_thread(move || Fold::read(&folder)?.check_raised(&limits)).await?;
    }
    Ok(Json(site.resumed.start(folder, limits, site.closing.clone())?.await?))
}
