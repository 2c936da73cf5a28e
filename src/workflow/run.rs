//! The engine of a run: takes the script's calls, runs them a few at a time, and hands back the answers.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::{Instant, MissedTickBehavior, interval_at};
use tokio_util::sync::CancellationToken;

use super::branch::{Branch, Queue, broken};
use super::budget::Budget;
use super::context::RunContext;
use super::journal::{Ended, Entry, Finished, Header, Journal};
use super::outcome::{Outcome, Stop, is_budget_refusal, stops_the_run};
use super::past::PastAttempts;
use super::places::Place;
use super::plan::Planner;
use super::replay::Answer;
use super::runner::{Runner, Source};
use super::store::Folder;
use super::task::Task;
use super::waiting::{Waiting, WaitingCall};
use super::worktree::WorktreePool;
use super::{Progress, Summary, add_costs};
use crate::base::{Code, Failure};
use crate::llm::Usage;
use crate::script::{Output, SeedAndClock, Start, Worker};
use crate::session::now_ms;

/// A power cut loses at most this much of the journal.
const SYNC_EVERY: Duration = Duration::from_secs(1);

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
            std::fs::write(folder.script(), &text)?;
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
        runner.limits.width =
            crate::sandbox::fit_width(runner.limits.width, &runner.template.preset.host.env.warnings);
        Ok(Self {
            summary: Summary { id: folder.id.clone(), branch: options, ..Summary::default() },
            context: Arc::new(RunContext::new(folder, &header, journal.clone(), &past, &runner)),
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
        let work = async {
            self.start_queue().await?;
            self.serve().await
        };
        let result = cancel.run_until_cancelled(work).await.unwrap_or(Err(Stop::Cancelled));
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

    async fn serve(&mut self) -> Result<Value, Stop> {
        let (script, context) = (&self.planner.script, self.context.clone());
        let mut worker = Worker::start(Start {
            name: script.name.clone(),
            source: script.source.clone(),
            args: to_raw_value(&self.header.args).map_err(io::Error::from)?,
            tick: SeedAndClock { seed: self.header.seed, now_ms: self.header.created_at },
            max_items: context.limits.items,
            spin_limit: context.limits.spin,
        })?;
        let mut sync = interval_at(Instant::now() + SYNC_EVERY, SYNC_EVERY);
        sync.set_missed_tick_behavior(MissedTickBehavior::Delay);
        // The script gets one answer at a time, so that the order of its calls is reproducible on resume.
        let mut is_idle = false;
        loop {
            let is_probing = self.is_probing();
            tokio::select! {
                output = worker.next() => match output {
                    Output::Call { id, request, line } => self.enqueue(id, request, line).await?,
                    Output::Phase(title) => self.report(Progress::Phase(&title)),
                    Output::Log(text) => {
                        self.report(Progress::Log(&text));
                        self.journal.add(&Entry::Log { at: now_ms(), text });
                    }
                    Output::Threw(throw) => {
                        self.journal.add(&Entry::Threw(throw.clone()));
                        self.summary.throws.add(throw);
                    }
                    Output::Idle => is_idle = true,
                    Output::Returned(value) => return Ok(serde_json::from_str(value.get()).map_err(io::Error::from)?),
                    Output::Failed(fault) => return Err(fault.into()),
                },
                Some(done) = self.running.next() => self.finish_child(done)?,
                () = context.accounting.answered.cancelled(), if is_probing => {}
                () = context.places.released() => {}
                _ = sync.tick() => match context.folder.take_stop() {
                    true => return Err(Stop::Cancelled),
                    false => self.sync_in_background(),
                },
            }
            // Start children only once the script is idle, so that an invalid call later in the batch costs no request.
            if !is_idle {
                continue;
            }
            // Answers go first, since the calls that follow from them come before those that wait.
            if let Some(Answer { ticket, call, at, value }) = self.past.replay.next() {
                let tick = SeedAndClock { seed: call.seed(self.header.seed), now_ms: at };
                worker.answer(ticket, to_raw_value(&value.load()?).map_err(io::Error::from)?, tick);
                self.waiting.note_answer();
                is_idle = false;
                continue;
            }
            self.admit().await?;
            self.journal.flush()?;
            if let Some(stop) = self.stop.take_if(|_| self.running.is_empty()) {
                return Err(stop);
            }
        }
    }

    fn report(&self, progress: Progress<'_>) {
        self.context.accounting.reporter.report(progress);
    }

    /// After the key or the balance was rejected, only one child runs until a request succeeds.
    fn is_probing(&self) -> bool {
        self.past.was_refused && !self.context.accounting.answered.is_cancelled()
    }

    async fn enqueue(&mut self, ticket: u64, request: Box<RawValue>, line: Option<u32>) -> Result<(), Stop> {
        let plan = self.planner.plan(&request, line).await?;
        let (call, label, phase) = (self.planner.identify(&plan), plan.call.label(), plan.call.phase());
        self.report(Progress::Queued { phase });
        let recalled = self.past.replay.recall(call, ticket);
        let replayed = recalled.is_some();
        if let Some(finished) = recalled {
            self.summary.note_replayed(&label, finished);
            self.report(Progress::Replayed { phase });
        } else {
            self.past.drop_if_stale(call);
            self.waiting.push(WaitingCall { ticket, call, request, line });
        }
        self.journal.add(&Entry::Asked { call, label, phase: phase.to_owned(), replayed });
        Ok(())
    }

    async fn admit(&mut self) -> Result<(), Stop> {
        let context = self.context.clone();
        while self.stop.is_none() && self.waiting.len() > 0 && (self.running.is_empty() || !self.is_probing())
        {
            let Some(place) = context.places.try_take() else { break };
            if self.summary.ended() + self.running.len() >= context.limits.agents {
                self.stop = Some(Stop::TooManyAgents(context.limits.agents));
            } else if let Some(limit) =
                context.limits.failures.filter(|limit| self.summary.failed.len() >= *limit)
            {
                self.stop = Some(Stop::TooManyFailures(limit));
            } else if let Some(waiting) = self.waiting.pop() {
                self.start(waiting, place).await?;
            }
        }
        Ok(())
    }

    async fn start(
        &mut self,
        WaitingCall { ticket, call, request, line }: WaitingCall,
        place: Place,
    ) -> Result<(), Stop> {
        let plan = self.planner.plan(&request, line).await?;
        let repository = plan.call.options.isolation.and(self.planner.repository.as_ref());
        repository.iter().try_for_each(|repository| self.context.make_pool(repository, &self.past))?;
        let mut earlier = self.past.take_unfinished(call);
        if let Some(repository) = repository {
            earlier.base =
                Some(match earlier.base.take().or_else(|| Some(self.context.queue.get()?.tip())) {
                    Some(base) => base,
                    None => repository.head().await.map_err(broken("read HEAD"))?,
                });
        }
        self.report(Progress::Started { phase: plan.call.phase() });
        let mut task = Box::new(Task::new(&self.context, call, plan, line, earlier, place));
        self.journal.add(&Entry::Started(task.started()));
        self.running.push(Box::pin(async move {
            let result = task.run().await;
            (ticket, task, result)
        }));
        Ok(())
    }

    /// Journals a child's result, and queues what the script gets: its answer, or null.
    fn finish_child(&mut self, (ticket, mut task, result): Done) -> io::Result<()> {
        let (answer, error) =
            result.map_or_else(|failure| (Value::Null, Some(failure)), |answer| (answer, None));
        let (changed, effects) = (task.has_changed_files(), std::mem::take(&mut task.effects));
        let finished = Finished {
            call: task.call,
            at: now_ms(),
            answer,
            error,
            usage: Usage::default(),
            changed,
            effects,
        };
        self.journal.add(&Entry::Finished(finished.clone()));
        self.journal.flush()?;

        let (phase, label) = (task.plan.call.phase(), task.label.as_str());
        self.report(match &finished.error {
            Some(failure) if is_budget_refusal(failure) => Progress::Suspended { phase },
            error => {
                Progress::Finished { phase, label, error: error.as_ref().map(|error| error.message.as_str()) }
            }
        });
        // If the failure stops the whole run, the script gets nothing: it could mistake a null for a real result.
        if let Some(failure) = finished.error.as_ref().filter(|failure| stops_the_run(failure)) {
            let overrun = self.context.accounting.budget.as_ref().and_then(Budget::overrun);
            let overrun = overrun.filter(|_| failure.code == Code::OverBudget);
            self.stop.get_or_insert(overrun.map_or_else(|| Stop::Fatal(failure.clone()), Stop::OverBudget));
            self.summary.note_effects(&task.label, &finished);
            self.summary.unfinished += 1;
            self.summary.half_done += usize::from(task.meter.activity.lock().steps > 0);
            return Ok(());
        }
        if finished.error.is_none() {
            self.context.accounting.reply_cache.append(&task.meter.activity.lock().replies)?;
        }
        let transcript = (!task.is_command()).then(|| self.context.folder.transcript(&task.id));
        self.summary.note_finished(std::mem::take(&mut task.label), &finished, transcript);
        self.past.replay.add(finished, ticket);
        Ok(())
    }

    fn total_cost(&self) -> Option<f64> {
        add_costs(self.past.spent.cost, self.context.accounting.spent.lock().cost)
    }

    fn sync_in_background(&mut self) {
        if let Some(sync) = self.journal.syncer() {
            // The result is ignored: a disk error will also fail the next write, or the final sync.
            tokio::task::spawn_blocking(sync);
        }
    }

    fn end(&mut self, outcome: &Outcome) -> io::Result<()> {
        self.has_ended = true;
        self.running.clear();
        self.context.queue.get().inspect(|queue| queue.stop());
        self.report(Progress::Ended);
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
