//! The engine of a run: takes the script's calls, runs them a few at a time, and hands back the answers.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::{Instant, MissedTickBehavior, interval_at};
use tokio_util::sync::CancellationToken;

use super::call::CallId;
use super::child::{self, Work};
use super::journal::{Ended, Entry, Finished, Header, Journal, Started};
use super::meter::{Meter, RunAccounting};
use super::outcome::{Outcome, Stop};
use super::past::PastAttempts;
use super::plan::{Plan, Planner};
use super::replay::Answer;
use super::replies::{self, ReplyCache};
use super::start::{Runner, Source};
use super::store::Folder;
use super::worktree::{Worktree, WorktreeOwner};
use super::{Progress, Reporter, RunLimits, Summary};
use crate::base::Code;
use crate::llm::Usage;
use crate::script::{Output, SeedAndClock, Start, Worker};
use crate::session::{self, JsonlFile, Log, Pool, now_ms};

/// A power cut loses at most this much of the journal.
const SYNC_EVERY: Duration = Duration::from_secs(1);

/// A call that has not started yet. It is kept as JSON text to save memory, since there may be thousands.
struct Queued {
    ticket: u64,
    call: CallId,
    request: Box<RawValue>,
    line: Option<u32>,
}

/// A child that has started.
struct Child {
    ticket: u64,
    call: CallId,
    label: String,
    phase: String,
    session: String,
    meter: Arc<Meter>,
}

pub(crate) struct Run {
    folder: Folder,
    header: Header,
    limits: RunLimits,
    planner: Planner,
    past: PastAttempts,
    journal: Journal,
    replies: JsonlFile,
    pool: Arc<Pool>,
    accounting: Arc<RunAccounting>,
    queue: VecDeque<Queued>,
    running: FuturesUnordered<BoxFuture<'static, (Child, Work)>>,
    /// Once set, no child starts, and the run ends when those under way have finished.
    stop: Option<Stop>,
    /// What the children that finished in this attempt have spent.
    accounted: Usage,
    summary: Summary,
    has_ended: bool,
}

impl Run {
    pub(super) fn new(
        folder: Folder,
        mut journal: Journal,
        header: Header,
        past: PastAttempts,
        Source { script, text, path }: Source,
        Runner { mut template, limits, watcher }: Runner,
    ) -> io::Result<Self> {
        if path.is_none() {
            std::fs::write(folder.script(), &text)?;
        }
        journal.add(&Entry::Attempt { at: now_ms(), limits, source: text });
        journal.flush()?;
        let home = &template.preset.host.env.home;
        let left = |limit: u64| limit.saturating_sub(past.spent.total());
        let accounting = RunAccounting {
            reporter: Reporter::new(&folder.id, watcher),
            reply_cache: if header.reuse {
                ReplyCache::of_workspace(home, &header.cwd)
            } else {
                ReplyCache::default()
            },
            budget: limits.tokens.map(left),
            ceiling: limits.tokens.map(|limit| left(limit.saturating_mul(2))),
            spent: Default::default(),
            saved: Default::default(),
            answered: CancellationToken::new(),
        };
        template.logs = folder.agents();
        Ok(Self {
            replies: replies::open(&folder)?,
            pool: Pool::beside(&template.logs),
            planner: Planner::new(script, template),
            accounting: Arc::new(accounting),
            summary: Summary { id: folder.id.clone(), ..Summary::default() },
            folder,
            header,
            limits,
            past,
            journal,
            queue: VecDeque::new(),
            running: FuturesUnordered::new(),
            stop: None,
            accounted: Usage::default(),
            has_ended: false,
        })
    }

    pub(crate) async fn execute(mut self, cancel: &CancellationToken) -> Outcome {
        let result = cancel.run_until_cancelled(self.serve()).await.unwrap_or(Err(Stop::Cancelled));
        self.summary.unfinished += self.queue.len() + self.running.len();
        (self.summary.usage, self.summary.saved) =
            (*self.accounting.spent.lock(), *self.accounting.saved.lock());
        let mut outcome = Outcome { result, summary: std::mem::take(&mut self.summary) };
        // The children's results are already journalled, so keep the outcome even if the end entry cannot be written.
        outcome.summary.unrecorded = self.end(&outcome).err();
        outcome
    }

    async fn serve(&mut self) -> Result<Value, Stop> {
        let script = &self.planner.script;
        let mut worker = Worker::start(Start {
            name: script.name.clone(),
            source: script.source.clone(),
            args: to_raw_value(&self.header.args).map_err(io::Error::from)?,
            tick: SeedAndClock { seed: self.header.seed, now_ms: self.header.created_at },
            max_items: self.limits.items,
            spin_limit: self.limits.spin,
        })?;
        let mut sync = interval_at(Instant::now() + SYNC_EVERY, SYNC_EVERY);
        sync.set_missed_tick_behavior(MissedTickBehavior::Delay);
        // The script gets one answer at a time, so that the order of its calls is reproducible on resume.
        let mut is_idle = false;
        loop {
            let (answered, is_probing) = (self.accounting.answered.clone(), self.is_probing());
            tokio::select! {
                output = worker.next() => match output {
                    Output::Call { id, request, line } => self.enqueue(id, request, line).await?,
                    Output::Phase(title) => self.report(Progress::Phase(&title)),
                    Output::Log(text) => {
                        self.report(Progress::Log(&text));
                        self.journal.add(&Entry::Log { at: now_ms(), text });
                    }
                    Output::Idle => is_idle = true,
                    Output::Returned(value) => return Ok(serde_json::from_str(value.get()).map_err(io::Error::from)?),
                    Output::Failed(fault) => return Err(fault.into()),
                },
                Some((child, work)) = self.running.next() => self.finish_child(child, work)?,
                () = answered.cancelled(), if is_probing => {}
                _ = sync.tick() => match self.folder.take_stop() {
                    true => return Err(Stop::Cancelled),
                    false => self.sync_in_background(),
                },
            }
            // Start children only once the script is idle, so that an invalid call later in the batch costs no request.
            if !is_idle {
                continue;
            }
            self.admit().await?;
            self.journal.flush()?;
            if let Some(Answer { ticket, call, at, value }) = self.past.replay.next() {
                let tick = SeedAndClock { seed: call.seed(self.header.seed), now_ms: at };
                worker.answer(ticket, to_raw_value(&value).map_err(io::Error::from)?, tick);
                is_idle = false;
            } else if let Some(stop) = self.stop.take_if(|_| self.running.is_empty()) {
                return Err(stop);
            }
        }
    }

    fn report(&self, progress: Progress<'_>) {
        self.accounting.reporter.report(progress);
    }

    /// After the key or the balance was rejected, only one child runs until a request succeeds.
    fn is_probing(&self) -> bool {
        self.past.was_refused && !self.accounting.answered.is_cancelled()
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
            self.queue.push_back(Queued { ticket, call, request, line });
        }
        self.journal.add(&Entry::Asked { call, label, phase: phase.to_owned(), replayed });
        Ok(())
    }

    async fn admit(&mut self) -> Result<(), Stop> {
        let width = if self.is_probing() { 1 } else { self.limits.width };
        while self.stop.is_none() && self.running.len() < width && !self.queue.is_empty() {
            if self.summary.ended() + self.running.len() >= self.limits.agents {
                self.stop = Some(Stop::TooManyAgents(self.limits.agents));
            } else if self.accounting.has_reached(self.accounting.budget) {
                self.stop = Some(self.over_budget());
            } else if let Some(queued) = self.queue.pop_front() {
                let plan = self.planner.plan(&queued.request, queued.line).await?;
                self.start(&queued, plan).await?;
            }
        }
        Ok(())
    }

    fn over_budget(&self) -> Stop {
        Stop::TooManyTokens(self.limits.tokens.unwrap_or_default())
    }

    async fn start(&mut self, &Queued { ticket, call, line, .. }: &Queued, plan: Plan) -> Result<(), Stop> {
        let Plan { call: asked, mut spec, schema, repository } = plan;
        let (label, phase, id) = (asked.label(), asked.phase().to_owned(), session::new_id());
        let mut worktree = None;
        if let Some(repository) = repository {
            let base = repository.base(self.past.bases.remove(&call)).await;
            let base = base.map_err(|message| self.planner.fault(message, line))?;
            let owner = WorktreeOwner { run: &self.folder, call, label: &label, session: &id };
            worktree = Some(Worktree::assign(repository, base, owner, &mut spec)?);
        }
        self.report(Progress::Started { phase: &phase });
        let prompt = asked.prompt;
        self.journal.add(&Entry::Started(Started {
            call,
            at: now_ms(),
            session: id.clone(),
            prompt: prompt.clone(),
            base: worktree.as_ref().map(|worktree| worktree.base.clone()),
        }));
        let meter = Meter::new(&self.accounting, &phase, call.occurrence);
        spec.inheritance.installers.push(meter.installer());
        let session =
            spec.new_session(id.clone(), Log::new(self.folder.transcript(&id), Some(self.pool.clone())));
        let child = Child { ticket, call, label, phase, session: id, meter };
        let work = child::work(worktree, child::run(spec, session, prompt, schema));
        self.running.push(Box::pin(async move { (child, work.await) }));
        Ok(())
    }

    /// Journals a child's result, and queues what the script gets: its answer, or null.
    fn finish_child(&mut self, child: Child, Work { result, branch }: Work) -> io::Result<()> {
        let activity = std::mem::take(&mut *child.meter.activity.lock());
        let (answer, error) =
            result.map_or_else(|failure| (Value::Null, Some(failure)), |answer| (answer, None));
        let (usage, changed) = (activity.usage, activity.changed);
        let finished = Finished { call: child.call, at: now_ms(), answer, error, usage, changed, branch };
        self.accounted += usage;
        self.journal.add(&Entry::Finished(finished.clone()));
        self.journal.flush()?;

        let cause = finished.error.as_ref().map(|failure| failure.message.as_str());
        self.report(Progress::Finished { phase: &child.phase, label: &child.label, error: cause });
        // If the failure stops the whole run, the script gets nothing: it could mistake a null for a real result.
        let stop = match &finished.error {
            Some(failure) if failure.is_fatal() => Stop::Fatal(failure.clone()),
            Some(failure) if failure.code == Code::OverBudget => self.over_budget(),
            error => {
                if error.is_none() {
                    self.replies.append(&activity.replies)?;
                }
                self.summary.note_finished(child.label, &finished, self.folder.transcript(&child.session));
                self.past.replay.add(finished, child.ticket);
                return Ok(());
            }
        };
        self.summary.branches.extend(finished.branch.map(|branch| (child.label, branch)));
        self.summary.unfinished += 1;
        self.stop.get_or_insert(stop);
        Ok(())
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
        self.report(Progress::Ended);
        self.journal.add(&Entry::Ended(Ended {
            at: now_ms(),
            status: outcome.ending(),
            result: outcome.result.as_ref().cloned().unwrap_or_default(),
            error: outcome.result.as_ref().err().map(Stop::to_string),
            unfinished: self.accounting.spent.lock().since(self.accounted),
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
