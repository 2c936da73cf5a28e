//! Lands all the changes that wait with one run of the check, and bisects a batch that fails.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::backlog::Backlog;
use super::commands::{BranchCommands, broken};
use super::handle::{Origin, QueueHandle, Shared, Submission, Verdict, Waiting};
use super::target::Branch;
use crate::base::{Code, Failure};
use crate::session::now_ms;
use crate::workflow::journal::{Batch, Candidate, Check, Entry, Journal};
use crate::workflow::progress::Progress;
use crate::workflow::worktree::Lease;

/// Children that started together tend to finish together, and are worth one check.
const GATHER: Duration = Duration::from_millis(100);

pub(in crate::workflow) struct Queue {
    pub branch: Branch,
    /// Never lent to a child, so nothing that a child leaves in ignored files can pass the check.
    pub tree: Lease,
    pub commands: Arc<BranchCommands>,
    /// Unset outside a run.
    pub journal: Option<Arc<Journal>>,
}

/// A waiting change, applied to the tip after those ahead of it.
struct Applied {
    /// What it gets if the check passes.
    verdict: Verdict,
    head: String,
    tree: String,
}

/// What the queue knows between two checks.
struct State {
    backlog: Backlog<Waiting>,
    /// For the changes at the front of the backlog. A bisection uses them again.
    applied: Vec<Applied>,
    /// Changes that failed alone. They are blamed only once a later check has passed, which shows that it works.
    suspects: Vec<(Waiting, Check)>,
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
        self.check_writable().await?;
        if !self.branch.exists {
            self.branch.move_to(&tip, "qdsh: created").await.map_err(self.unusable())?;
        }
        let (sender, receiver) = mpsc::unbounded_channel();
        let shared = Arc::new(Mutex::new(Shared { tip, failure: None }));
        let task = AbortOnDropHandle::new(tokio::spawn(self.serve(receiver, shared.clone())));
        Ok(QueueHandle { sender, shared, task })
    }

    /// Otherwise every child would be paid for, and then fail to commit.
    async fn check_writable(&self) -> Result<(), Failure> {
        let written = self.tree.git.feed(&["hash-object", "-w", "--stdin"], b"qdsh").await;
        written.map(drop).map_err(|error| {
            let fix = "fix: run qdsh as the repository's owner; in the sandbox, root has no special rights";
            Failure::new(Code::BranchFailed, format!("cannot write to the repository: {error}\n  {fix}"))
        })
    }

    fn unusable(&self) -> impl Fn(io::Error) -> Failure + use<> {
        let what = format!("land on the branch `{}`", self.branch.options.name);
        move |error| broken(&what)(error)
    }

    async fn serve(mut self, mut receiver: mpsc::UnboundedReceiver<Waiting>, shared: Arc<Mutex<Shared>>) {
        let mut state = State { backlog: Backlog::new(), applied: Vec::new(), suspects: Vec::new() };
        loop {
            if state.backlog.waiting.is_empty() && state.suspects.is_empty() {
                let Some(first) = receiver.recv().await else { return };
                state.backlog.waiting.push_back(first);
                if self.commands.check.is_some() {
                    tokio::time::sleep(GATHER).await;
                }
            }
            state.backlog.waiting.extend(std::iter::from_fn(|| receiver.try_recv().ok()));
            match self.step(&mut state).await {
                Ok(verdicts) => {
                    shared.lock().tip.clone_from(&self.branch.tip);
                    // Nobody listens only if the run is ending.
                    verdicts.into_iter().for_each(|((_, reply), verdict)| drop(reply.send(verdict)));
                }
                Err(failure) => {
                    shared.lock().failure = Some(failure);
                    return;
                }
            }
        }
    }

    /// Runs the check at most once, and returns the verdicts that are certain after it.
    async fn step(&mut self, state: &mut State) -> Result<Vec<(Waiting, Verdict)>, Failure> {
        let State { backlog, applied, suspects } = state;
        let blame = |(waiting, check)| (waiting, Verdict::Failed(check));
        if self.branch.refresh().await.map_err(self.unusable())? {
            applied.clear();
        }
        if backlog.waiting.is_empty() || suspects.len() > 1 {
            self.check_tip("without any waiting change").await?;
            return Ok(suspects.drain(..).map(blame).collect());
        }
        let size = backlog.batch_size();
        for (submission, _) in backlog.waiting.range(..size).skip(applied.len()) {
            applied.push(self.apply(submission, applied.last()).await.map_err(self.unusable())?);
        }
        let indexes: Vec<_> =
            (0..size).filter(|index| matches!(applied[*index].verdict, Verdict::Landed(_))).collect();
        let candidate = |index: &usize| match backlog.waiting[*index].0.origin {
            Origin::Call { call, .. } => Some(Candidate { call, commit: applied[*index].head.clone() }),
            Origin::Copy(_) => None,
        };
        let calls: Vec<_> = indexes.iter().filter_map(candidate).collect();
        let (head, mut verdicts) = (applied[size - 1].head.clone(), Vec::new());
        if !indexes.is_empty() {
            match (self.check(&head, indexes.len(), calls).await?, &indexes[..]) {
                (None, _) if self.advance(&head, indexes.len()).await? => {
                    verdicts.extend(suspects.drain(..).map(blame))
                }
                (None, _) => {
                    applied.clear();
                    return Ok(verdicts);
                }
                (Some(check), &[only]) => {
                    // Those behind it may have conflicted with it alone.
                    applied.truncate(only);
                    suspects.extend(backlog.fail(only).map(|waiting| (waiting, check)));
                    return Ok(verdicts);
                }
                (Some(_), _) => {
                    backlog.fail_together(size);
                    return Ok(verdicts);
                }
            }
        }
        verdicts.extend(backlog.pass(size).zip(applied.drain(..size).map(|applied| applied.verdict)));
        Ok(verdicts)
    }

    async fn apply(
        &self,
        Submission { commit, origin }: &Submission,
        previous: Option<&Applied>,
    ) -> io::Result<Applied> {
        let git = &self.tree.git;
        let (head, tree) = match previous {
            Some(Applied { head, tree, .. }) => (head.clone(), tree.clone()),
            None => (self.branch.tip.clone(), git.tree_of(&self.branch.tip).await?),
        };
        let merge = git.merge(commit, &head).await?;
        Ok(match merge.conflicts {
            Some(paths) => Applied { verdict: Verdict::Conflict(paths), head, tree },
            None if merge.tree == tree => Applied { verdict: Verdict::Empty, head, tree },
            None => {
                let head = match origin {
                    Origin::Call { message, .. } => git.commit_tree(&merge.tree, &head, message).await?,
                    Origin::Copy(rest) => {
                        let text =
                            [format!("tree {}\nparent {head}\n", merge.tree).as_bytes(), rest].concat();
                        let id = git.feed(&["hash-object", "-w", "-t", "commit", "--stdin"], &text).await?;
                        String::from_utf8_lossy(&id).into_owned()
                    }
                };
                Applied { verdict: Verdict::Landed(head.clone()), head, tree: merge.tree }
            }
        })
    }

    /// Runs the check on `head`, which adds `count` changes, and journals the batch. Returns the check if it failed.
    async fn check(
        &mut self,
        head: &str,
        count: usize,
        calls: Vec<Candidate>,
    ) -> Result<Option<Check>, Failure> {
        let began = now_ms();
        self.commands.reporter.report(Progress::Checking { changes: count });
        let mut check = self.commands.check(&mut self.tree, head).await?;
        // Nobody reads the output of a pass, and a long run has thousands.
        check.iter_mut().filter(|check| check.passed).for_each(|check| check.output.clear());
        let (at, failed) = (now_ms(), check.clone().filter(|check| !check.passed));
        self.commands
            .reporter
            .report(Progress::Checked { changes: count, passed: check.as_ref().map(|check| check.passed) });
        if let Some(journal) = &self.journal {
            let (tip, duration_ms) = (self.branch.tip.clone(), at.saturating_sub(began));
            journal.write(&Entry::Batch(Batch { at, duration_ms, tip, changes: calls, check }))?;
        }
        Ok(failed)
    }

    /// Stops the run if the tip fails, since every change would then be blamed.
    async fn check_tip(&mut self, when: &str) -> Result<(), Failure> {
        let tip = self.branch.tip.clone();
        let Some(check) = self.check(&tip, 0, Vec::new()).await? else { return Ok(()) };
        let fix = "fix: mend the branch, or go on with another --check, --setup or --check-timeout";
        let message = format!("{} on {tip:.12}, {when}\n{}\n  {fix}", check.summary(), check.output);
        Err(Failure::new(Code::BranchFailed, message))
    }

    /// Returns false if somebody else has added commits meanwhile, so that the batch must be tried again.
    async fn advance(&mut self, head: &str, count: usize) -> Result<bool, Failure> {
        if let Some(journal) = &self.journal {
            journal.sync().await?;
        }
        match self.branch.move_to(head, &format!("qdsh: landed {count}")).await {
            Ok(()) => Ok(true),
            Err(error) => match self.branch.refresh().await.map_err(self.unusable())? {
                true => Ok(false),
                false => Err(self.unusable()(error)),
            },
        }
    }
}
