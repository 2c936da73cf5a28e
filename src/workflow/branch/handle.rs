//! The submitters' side of the landing queue.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::TryFutureExt;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::base::{Code, Failure};
use crate::workflow::call::CallId;
use crate::workflow::journal::Check;
use crate::workflow::worktree::Commit;

pub(in crate::workflow) struct Submission {
    pub commit: Commit,
    pub origin: Origin,
}

pub(in crate::workflow) enum Origin {
    /// A child's change.
    Call { call: CallId, message: String },
    /// A commit of another branch. This is the text of its copy, after the lines of the tree and the parent.
    Copy(Vec<u8>),
}

#[derive(Clone)]
pub(in crate::workflow) enum Verdict {
    Landed(String),
    /// The branch has the change already.
    Empty,
    Conflict(Vec<PathBuf>),
    Failed(Check),
}

pub(super) type Waiting = (Submission, oneshot::Sender<Verdict>);

pub(super) struct Shared {
    pub tip: String,
    /// Why the queue has stopped.
    pub failure: Option<Failure>,
}

/// Dropping it stops the queue.
pub(in crate::workflow) struct QueueHandle {
    pub(super) sender: mpsc::UnboundedSender<Waiting>,
    pub(super) shared: Arc<Mutex<Shared>>,
    pub(super) task: AbortOnDropHandle<()>,
}

impl QueueHandle {
    pub(in crate::workflow) fn tip(&self) -> String {
        self.shared.lock().tip.clone()
    }

    pub(in crate::workflow) fn stop(&self) {
        self.task.abort();
    }

    /// The change joins the queue at once, so changes keep the order of these calls.
    pub(in crate::workflow) fn submit(
        &self,
        submission: Submission,
    ) -> impl Future<Output = Result<Verdict, Failure>> {
        let (reply, verdict) = oneshot::channel();
        // If the queue has stopped, `reply` is dropped.
        let _ = self.sender.send((submission, reply));
        verdict.map_err(|_| {
            let failure = self.shared.lock().failure.clone();
            failure.unwrap_or_else(|| Failure::new(Code::BranchFailed, "the landing queue has stopped"))
        })
    }
}
