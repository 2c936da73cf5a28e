//! One attempt at a run, from its first journal entry to its last.

mod children;
mod serve;

use std::io;
use std::sync::Arc;

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::branch::{Branch, Queue, broken};
use super::context::RunContext;
use super::events::RunEvents;
use super::journal::{Ended, Entry, Header, Journal};
use super::outcome::{Outcome, Stop};
use super::past::PastAttempts;
use super::plan::Planner;
use super::runner::{Runner, Source};
use super::store::Folder;
use super::task::Task;
use super::waiting::Waiting;
use super::worktree::WorktreePool;
use super::{Progress, Summary, add_costs};
use crate::base::{Code, Failure};
use crate::config::replace_file;
use crate::llm::Usage;
use crate::session::now_ms;

/// A task that has ended, with the worker's id for its call.
type Done = (u64, Box<Task>, Result<Value, Failure>);

pub(crate) struct Run {
    context: Arc<RunContext>,
    header: Header,
    planner: Planner,
    past: PastAttempts,
    journal: Arc<Journal>,
    /// Set until its queue starts.
    branch: Option<Branch>,
    queue_worktrees: Option<Arc<WorktreePool>>,
    waiting: Waiting,
    running: FuturesUnordered<BoxFuture<'static, Done>>,
    /// Once set, no child starts, and the run ends when those under way have finished.
    stop: Option<Stop>,
    summary: Summary,
    has_ended: bool,
}

impl Run {
    pub(super) fn new(
        folder: Folder,
        journal: Journal,
        header: Header,
        past: PastAttempts,
        Source { script, text, path }: Source,
        mut runner: Runner,
    ) -> io::Result<Self> {
        if path.is_none() {
            replace_file(&folder.script(), text.as_bytes())?;
        }
        let (journal, options) =
            (Arc::new(journal), runner.branch.as_ref().map(|branch| branch.options.clone()));
        journal.add(&Entry::Attempt {
            at: now_ms(),
            limits: runner.limits,
            source: text,
            branch: options.clone(),
        });
        journal.flush()?;
        runner.template.logs = folder.agents();
        runner.template.allow_for_missing_sandbox();
        runner.limits.width =
            crate::sandbox::fit_width(runner.limits.width, &runner.template.preset.host.env.warnings);
        let events = RunEvents::new(&header, script.meta.as_ref(), &runner.template);
        Ok(Self {
            summary: Summary { id: folder.id.clone(), branch: options, ..Summary::default() },
            context: Arc::new(RunContext::new(folder, &header, journal.clone(), &past, &runner, events)),
            planner: Planner::new(script, runner.template, runner.branch.as_ref()),
            header,
            past,
            journal,
            branch: runner.branch,
            queue_worktrees: None,
            waiting: Waiting::default(),
            running: FuturesUnordered::new(),
            stop: None,
            has_ended: false,
        })
    }

    /// What its branch lacks of the user's checkout.
    pub(crate) fn warnings(&self) -> impl Future<Output = io::Result<Vec<String>>> + use<'_> {
        let branch = self.branch.as_ref();
        async move {
            OptionFuture::from(branch.map(|branch| branch.warnings(&[]))).await.unwrap_or(Ok(Vec::new()))
        }
    }

    pub(crate) async fn execute(mut self, cancel: &CancellationToken) -> Outcome {
        let folder = self.context.folder.clone();
        self.context.events.start();
        let work = async {
            self.start_queue().await?;
            self.serve().await
        };
        let result = tokio::select! {
            biased;
            () = cancel.cancelled() => Err(Stop::Cancelled),
            () = folder.stop_requested() => Err(Stop::Cancelled),
            result = work => result,
        };
        self.summary.unfinished += self.waiting.len() + self.running.len();
        let accounting = &self.context.accounting;
        let (spent, summary) = (*accounting.spent.lock(), &mut self.summary);
        (summary.usage, summary.cost, summary.cache_saved) = (spent.usage, spent.cost, spent.cache_saved);
        summary.saved = (*accounting.reused.lock()).into();
        self.summary.total_cost = self.total_cost();
        let mut outcome = Outcome { result, summary: std::mem::take(&mut self.summary) };
        // The children's results are already journalled, so keep the outcome even if the end entry cannot be written.
        outcome.summary.unrecorded = self.end(&outcome).err();
        // A run that stopped keeps its worktrees, so that they are warm when it is resumed.
        if outcome.result.is_ok() {
            for pool in self.context.worktrees.get().into_iter().chain(&self.queue_worktrees) {
                cancel.run_until_cancelled(pool.clear()).await;
            }
        }
        outcome
    }

    async fn start_queue(&mut self) -> Result<(), Stop> {
        let Some(branch) = self.branch.take() else { return Ok(()) };
        let (context, on_branch) =
            (&self.context, branch.commits().await.map_err(broken("read the branch"))?);
        if let Some(lost) = self.past.match_branch(&on_branch) {
            let name = &branch.options.name;
            let message = format!(
                "the commit {lost:.12} of this run has left the branch `{name}`; put the branch back (see `git reflog {name}`), or start a new run"
            );
            return Err(Failure::new(Code::BranchFailed, message).into());
        }
        context.make_pool(&branch.repository, &self.past)?;
        let pool = WorktreePool::new(branch.repository.clone(), &context.folder.worktrees(), "queue")?;
        let queue = Queue {
            branch,
            tree: self.queue_worktrees.insert(pool).lend(),
            commands: context.commands.clone(),
            journal: Some(self.journal.clone()),
        };
        let handle = Box::pin(queue.start()).await?;
        context.queue.get_or_init(|| handle);
        Ok(())
    }

    fn report(&self, progress: Progress<'_>) {
        self.context.accounting.reporter.report(progress);
    }

    fn total_cost(&self) -> Option<f64> {
        add_costs(self.past.spent.cost, self.context.accounting.spent.lock().cost)
    }

    fn end(&mut self, outcome: &Outcome) -> io::Result<()> {
        self.has_ended = true;
        self.running.clear();
        self.context.queue.get().inspect(|queue| queue.stop());
        self.report(Progress::Ended);
        self.context.events.end(outcome);
        self.journal.add(&Entry::Ended(Ended {
            at: now_ms(),
            status: outcome.ending(),
            result: outcome.result.as_ref().cloned().unwrap_or_default(),
            error: outcome.result.as_ref().err().map(Stop::to_string),
            cost: self.total_cost(),
            raise: outcome.raised_limits(),
            unfinished: Usage::default(),
        }));
        self.journal.flush()?;
        self.journal.syncer().map_or(Ok(()), |sync| sync())
    }
}

/// Cancelling the `workflow` tool drops its run, which must still record its end.
impl Drop for Run {
    fn drop(&mut self) {
        if !self.has_ended {
            // Without its last line, the journal reads as interrupted all the same.
            let _ = self.end(&Outcome { result: Err(Stop::Cancelled), summary: Summary::default() });
        }
    }
}
