//! What every kind of task does: get an answer, check it, and count its tries and its time.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::conversation::Conversation;
use crate::agent::Spec;
use crate::base::{Code, Failure};
use crate::llm::{Message, Source};
use crate::session::now_ms;
use crate::workflow::call::{CallId, Work};
use crate::workflow::context::RunContext;
use crate::workflow::journal::{Check, CheckKind, Effects, Entry};
use crate::workflow::meter::Meter;
use crate::workflow::past::Unfinished;
use crate::workflow::places::Place;
use crate::workflow::plan::Plan;
use crate::workflow::progress::Progress;

const DEFAULT_TRIES: u32 = 3;

pub(in crate::workflow) struct Task {
    pub(super) run: Arc<RunContext>,
    pub call: CallId,
    /// The id of its session, which also names its files in the run's folder.
    pub id: String,
    pub label: String,
    pub plan: Plan,
    pub meter: Arc<Meter>,
    pub effects: Effects,
    /// What an earlier attempt got done.
    pub(super) earlier: Unfinished,
    pub(super) place: Option<Place>,
    pub(super) conversation: Conversation,
    /// What the child is told next.
    pub(super) messages: Vec<Arc<Message>>,
    time_left: Option<Duration>,
}

impl Task {
    pub(in crate::workflow) fn new(
        run: &Arc<RunContext>,
        call: CallId,
        id: String,
        mut plan: Plan,
        earlier: Unfinished,
        place: Place,
    ) -> Self {
        let options = &plan.call.options;
        let max_steps = options.max_steps.map(Into::into).or(run.limits.steps);
        let meter = Meter::new(&run.accounting, call, plan.call.phase(), max_steps);
        plan.spec.inheritance.installers.push(meter.installer());
        let mut messages = Vec::new();
        if let (Work::Prompt(prompt), None) = (&plan.call.work, &earlier.submitted) {
            messages.extend(plan.writes.as_ref().map(|writes| from_workflow(writes.to_string())));
            messages.push(Message::user(prompt.clone()));
        }
        Self {
            run: run.clone(),
            call,
            conversation: Conversation::new(
                &id,
                run.folder.transcript(&id),
                run.log_pool.clone(),
                plan.schema.clone(),
            ),
            id,
            label: plan.call.label(),
            time_left: options.timeout_ms.map(|ms| Duration::from_millis(ms.get())),
            plan,
            meter,
            effects: Effects::default(),
            earlier,
            place: Some(place),
            messages,
        }
    }

    pub(in crate::workflow) async fn run(&mut self) -> Result<Value, Failure> {
        // Boxed, so that a task in place does not carry their large futures.
        let result = if self.plan.call.options.isolation.is_some() {
            Box::pin(self.run_isolated()).await
        } else if self.run.queue.get().is_some() {
            Box::pin(self.run_on_branch()).await
        } else {
            self.run_in_place().await
        };
        self.place = None;
        result
    }

    /// Whether later calls may see something that it did, so that they must run again if it does.
    pub(in crate::workflow) fn has_changed_files(&self) -> bool {
        if self.run.queue.get().is_some() {
            return self.effects.landed;
        }
        let has_acted = self.is_command() || self.meter.activity.lock().changed;
        has_acted && self.plan.may_write()
    }

    pub(in crate::workflow) fn is_command(&self) -> bool {
        matches!(self.plan.call.work, Work::Command(_))
    }

    /// Runs the command, or gives the child its messages and waits for its answer.
    pub(super) async fn answer(&mut self, spec: &Spec) -> Result<Value, Failure> {
        if let Work::Command(command) = &self.plan.call.work {
            let limit = self.time_left.unwrap_or(self.run.limits.check_timeout());
            return Ok(Box::pin(command.run_guarded(spec.clone(), limit)).await?.into_answer());
        }
        let asking = self.conversation.ask(spec, std::mem::take(&mut self.messages));
        within(&mut self.time_left, asking).await
    }

    /// Runs its own check, if it has one, and returns it if it failed.
    pub(super) async fn own_check(&mut self, spec: Spec) -> Result<Option<Check>, Failure> {
        let Some(command) = &self.plan.call.options.check else { return Ok(None) };
        let running = Box::pin(command.run_guarded(spec, self.run.limits.check_timeout()));
        let check = Check::of(CheckKind::Check, command, within(&mut self.time_left, running).await?);
        if check.passed { self.record(&check).map(|()| None) } else { Ok(Some(check)) }
    }

    pub(super) fn record(&self, check: &Check) -> Result<(), Failure> {
        self.run.accounting.journal.write(&Entry::Checked {
            call: self.call,
            at: now_ms(),
            check: check.clone(),
        })
    }

    /// Tells the child why its answer was turned down. Fails if that was its last try.
    pub(super) fn send_back(&mut self, check: &Check, advice: &str) -> Result<(), Failure> {
        self.record(check)?;
        let tries = self.plan.call.options.tries.map_or(DEFAULT_TRIES, Into::into);
        self.earlier.failed_tries += u32::from(check.uses_a_try());
        let reason = check.summary();
        if check.uses_a_try() && (self.is_command() || self.earlier.failed_tries >= tries) {
            let cause = check.cause().map(|line| format!(": {line:.300}")).unwrap_or_default();
            return Err(Failure::new(Code::CheckFailed, format!("{reason}{cause}")));
        }
        let progress = Progress::SentBack { label: &self.label, reason: &reason };
        self.run.accounting.reporter.report(progress);
        let text = format!(
            "Your answer was not accepted: {reason}.\n\n{}\n\n{advice} Then answer again.",
            check.output
        );
        self.messages.push(from_workflow(text));
        Ok(())
    }
}

fn from_workflow(text: String) -> Arc<Message> {
    Message::context(Source::new("workflow"), text)
}

/// Takes the time that `work` needs from `time_left`, and fails when that runs out.
async fn within<T>(
    time_left: &mut Option<Duration>,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let Some(left) = time_left else { return work.await };
    let began = Instant::now();
    let result = timeout(*left, work).await;
    *left = left.saturating_sub(began.elapsed());
    result
        .unwrap_or_else(|_| Err(Failure::new(Code::ChildTimeout, "it worked for longer than its timeoutMs")))
}
