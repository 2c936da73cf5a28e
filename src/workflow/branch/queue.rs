//! Lands all the changes that wait with one run of the check, and bisects a batch that fails.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use super::commands::{BranchCommands, broken};
use super::target::Branch;
use crate::base::{Code, Failure};
use crate::session::now_ms;
use crate::workflow::call::CallId;
use crate::workflow::journal::{Batch, Candidate, Check, Entry, Journal};
use crate::workflow::progress::{Progress, Reporter};
use crate::workflow::worktree::{Commit, Lease};

pub(in crate::workflow) struct Submission {
    pub call: CallId,
    pub commit: Commit,
    pub message: String,
}

#[derive(Clone)]
pub(in crate::workflow) enum Verdict {
    Landed(String),
    /// The branch has the change already.
    Empty,
    Conflict(Vec<PathBuf>),
    Failed(Check),
}

type Waiting = (Submission, oneshot::Sender<Verdict>);

struct Shared {
    tip: String,
    /// Why the queue has stopped.
    failure: Option<Failure>,
}

/// Dropping it stops the queue.
pub(in crate::workflow) struct QueueHandle {
    sender: mpsc::UnboundedSender<Waiting>,
    shared: Arc<Mutex<Shared>>,
    task: AbortOnDropHandle<()>,
}

impl QueueHandle {
    pub(in crate::workflow) fn tip(&self) -> String {
        self.shared.lock().tip.clone()
    }

    pub(in crate::workflow) fn stop(&self) {
        self.task.abort();
    }

    pub(in crate::workflow) async fn submit(&self, submission: Submission) -> Result<Verdict, Failure> {
        let (reply, verdict) = oneshot::channel();
        // If the queue has stopped, `reply` is dropped.
        let _ = self.sender.send((submission, reply));
        verdict.await.map_err(|_| {
            let failure = self.shared.lock().failure.clone();
            failure.unwrap_or_else(|| Failure::new(Code::BranchFailed, "the landing queue has stopped"))
        })
    }
}

pub(in crate::workflow) struct Queue {
    pub branch: Branch,
    /// Never lent to a child, so nothing that a child leaves in ignored files can pass the check.
    pub tree: Lease,
    pub commands: Arc<BranchCommands>,
    pub journal: Arc<Journal>,
    pub reporter: Reporter,
}

/// Some changes, applied to the tip one after another.
struct Trial {
    /// What each would get if the check passed.
    verdicts: Vec<Verdict>,
    head: String,
    tree: String,
}

impl Queue {
    /// Checks the tip, creates the branch if it is new, and starts to take changes.
    pub(in crate::workflow) async fn start(mut self) -> Result<QueueHandle, Failure> {
        let tip = self.branch.tip.clone();
        if self.commands.check.is_none() {
            // A merge reads the attributes in its worktree.
            self.tree.reset(&tip, true).await.map_err(broken("prepare a worktree"))?;
        }
        self.check_tip("before any change").await?;
        if !self.branch.exists {
            self.branch.move_to(&tip, "qdsh: created").await.map_err(self.unusable())?;
        }
        let (sender, receiver) = mpsc::unbounded_channel();
        let shared = Arc::new(Mutex::new(Shared { tip, failure: None }));
        let task = AbortOnDropHandle::new(tokio::spawn(self.serve(receiver, shared.clone())));
        Ok(QueueHandle { sender, shared, task })
    }

    fn unusable(&self) -> impl Fn(io::Error) -> Failure + use<> {
        let what = format!("land on the branch `{}`", self.branch.options.name);
        move |error| broken(&what)(error)
    }

    async fn serve(mut self, mut receiver: mpsc::UnboundedReceiver<Waiting>, shared: Arc<Mutex<Shared>>) {
        // The parts of a batch that have no verdict yet, the next one last.
        let (mut parts, mut failed_tree) = (Vec::new(), None);
        loop {
            if parts.is_empty() && receiver.recv_many(parts.push_mut(Vec::new()), usize::MAX).await == 0 {
                return;
            }
            if let Err(failure) = self.try_next(&mut parts, &mut failed_tree, &shared).await {
                shared.lock().failure = Some(failure);
                return;
            }
        }
    }

    /// Lands the next part, or splits it, or turns down its only change.
    async fn try_next(
        &mut self,
        parts: &mut Vec<Vec<Waiting>>,
        failed_tree: &mut Option<String>,
        shared: &Mutex<Shared>,
    ) -> Result<(), Failure> {
        let Some(part) = parts.last_mut() else { return Ok(()) };
        self.branch.refresh().await.map_err(self.unusable())?;
        let Trial { verdicts, head, tree } = self.apply(part).await.map_err(self.unusable())?;
        let applied = verdicts.iter().enumerate().filter_map(|(index, verdict)| match verdict {
            Verdict::Landed(commit) => {
                Some((index, Candidate { call: part[index].0.call, commit: commit.clone() }))
            }
            _ => None,
        });
        let (indexes, changes): (Vec<_>, Vec<_>) = applied.unzip();
        // When the first half of a failed part lands, the second gives the same files as the whole did.
        let is_known_to_fail = changes.len() > 1 && failed_tree.as_ref() == Some(&tree);
        let failed =
            if is_known_to_fail || changes.is_empty() { None } else { self.check(&head, changes).await? };
        if indexes.len() > 1 && (is_known_to_fail || failed.is_some()) {
            let second = part.split_off(indexes[indexes.len() / 2]);
            let first = std::mem::replace(part, second);
            parts.push(first);
            *failed_tree = Some(tree);
            return Ok(());
        }
        if let Some(check) = failed {
            self.check_tip("without any waiting change").await?;
            // The others may have conflicted with this one alone, so they are tried again.
            let _ = part.remove(indexes[0]).1.send(Verdict::Failed(check));
            parts.pop_if(|part| part.is_empty());
            return Ok(());
        }
        if !indexes.is_empty() && !self.advance(&head, indexes.len()).await? {
            return Ok(());
        }
        shared.lock().tip.clone_from(&self.branch.tip);
        for ((_, reply), verdict) in parts.pop().into_iter().flatten().zip(verdicts) {
            // Nobody listens only if the run is ending.
            let _ = reply.send(verdict);
        }
        Ok(())
    }

    async fn apply(&self, part: &[Waiting]) -> io::Result<Trial> {
        let (git, head) = (&self.tree.git, self.branch.tip.clone());
        let mut trial = Trial { verdicts: Vec::new(), tree: git.tree_of(&head).await?, head };
        for (Submission { commit, message, .. }, _) in part {
            let merge = git.merge(commit, &trial.head).await?;
            trial.verdicts.push(match merge.conflicts {
                Some(paths) => Verdict::Conflict(paths),
                None if merge.tree == trial.tree => Verdict::Empty,
                None => {
                    trial.head = git.commit_tree(&merge.tree, &trial.head, message).await?;
                    trial.tree = merge.tree;
                    Verdict::Landed(trial.head.clone())
                }
            });
        }
        Ok(trial)
    }

    /// Runs the check on `head` and journals the batch. Returns the check if it failed.
    async fn check(&mut self, head: &str, changes: Vec<Candidate>) -> Result<Option<Check>, Failure> {
        let (began, count) = (now_ms(), changes.len());
        self.reporter.report(Progress::Checking { changes: count });
        let check = self.commands.check(&mut self.tree, head).await?;
        let (at, failed) = (now_ms(), check.clone().filter(|check| !check.passed));
        self.reporter
            .report(Progress::Checked { changes: count, passed: check.as_ref().map(|check| check.passed) });
        let tip = self.branch.tip.clone();
        self.journal.write(&Entry::Batch(Batch {
            at,
            duration_ms: at.saturating_sub(began),
            tip,
            changes,
            check,
        }))?;
        Ok(failed)
    }

    /// Stops the run if the tip fails, since every change would then be blamed.
    async fn check_tip(&mut self, when: &str) -> Result<(), Failure> {
        let tip = self.branch.tip.clone();
        let Some(check) = self.check(&tip, Vec::new()).await? else { return Ok(()) };
        let fix = "fix: mend the branch, or give `resume` another --check, --setup or --check-timeout";
        let message = format!("{} on {tip:.12}, {when}\n{}\n  {fix}", check.summary(), check.output);
        Err(Failure::new(Code::BranchFailed, message))
    }

    /// Returns false if somebody else has added commits meanwhile, so that the part must be tried again.
    async fn advance(&mut self, head: &str, count: usize) -> Result<bool, Failure> {
        self.journal.sync().await?;
        match self.branch.move_to(head, &format!("qdsh: landed {count}")).await {
            Ok(()) => Ok(true),
            Err(error) => match self.branch.refresh().await.map_err(self.unusable())? {
                true => Ok(false),
                false => Err(self.unusable()(error)),
            },
        }
    }
}
