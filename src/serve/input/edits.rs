//! Keeps an undo log for each turn of a session, in the session's folder.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::agent::{Agent, ToolError};
use crate::base::Failure;
use crate::services::commands::refusal;
use crate::services::fs::{EditHook, EditedFile, Fs, PendingEdit, UndoLog};
use crate::session::{Body, Folder, Turn};

/// From now on, logs what the file tools of `agent` and its descendants write.
pub(super) fn record(agent: &Arc<Agent>) {
    let hook: Arc<dyn EditHook> = Arc::new(TurnLogs { owner: Arc::downgrade(agent), open: Mutex::default() });
    agent.scope.add(hook.clone());
    agent.install_in_descendants(Arc::new(move |scope| drop(scope.add(hook.clone()))));
}

/// The number of the turn that is under way or has just ended, or 0.
pub(super) fn last_turn(agent: &Agent) -> u32 {
    let turn = agent.session.latest(|body| match body {
        Body::TurnStart(Turn { turn }) => Some(*turn),
        _ => None,
    });
    turn.unwrap_or(0)
}

pub(super) fn log_path(agent: &Agent, turn: u32) -> Result<PathBuf, Failure> {
    let folder =
        Folder::named(&agent.host().env.home, agent.id()).map_err(|fault| refusal(fault.to_string()))?;
    Ok(folder.log().with_file_name("undo").join(format!("{turn}.jsonl")))
}

pub(super) fn file_service(agent: &Agent) -> Result<Arc<dyn Fs>, Failure> {
    agent.scope.service::<dyn Fs>().ok_or_else(|| refusal("this preset has no access to files"))
}

/// The files that these turns wrote, and that still differ from what they were before.
pub(super) async fn of_turns(agent: &Agent, first: u32, last: u32) -> Result<Vec<EditedFile>, Failure> {
    let logs = (first..=last).map(|turn| log_path(agent, turn)).collect::<Result<Vec<_>, _>>()?;
    let fs = file_service(agent)?;
    EditedFile::all(logs, &*fs, &agent.cwd).await.map_err(Failure::storage)
}

struct TurnLogs {
    owner: Weak<Agent>,
    open: Mutex<Option<Arc<UndoLog>>>,
}

impl TurnLogs {
    fn log_at(&self, path: PathBuf) -> Arc<UndoLog> {
        let mut open = self.open.lock();
        open.take_if(|log| log.path != path);
        open.get_or_insert_with(|| Arc::new(UndoLog::new(path))).clone()
    }
}

#[async_trait]
impl EditHook for TurnLogs {
    async fn before_write(&self, agent: &Agent, edit: &mut PendingEdit<'_>) -> Result<(), ToolError> {
        // A child with another workspace is in a worktree, and its changes go to a branch.
        let Some(owner) = self.owner.upgrade().filter(|owner| owner.cwd == agent.cwd) else { return Ok(()) };
        let log = self.log_at(log_path(&owner, last_turn(&owner))?);
        if agent.is_child() && edit.target.real.starts_with(&owner.cwd) {
            // A later hook may grant what the policy still forbids, as a workflow's `writes` does.
            return log.record(edit).await;
        }
        log.before_write(agent, edit).await
    }
}
