//! What every kind of task does: get an answer, check it, and count its tries and its time.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::conversation::Conversation;
use super::time_limit::within;
use super::undo;
use crate::agent::Spec;
use crate::base::{Code, Failure};
use crate::llm::{Message, Source};
use crate::session::{self, Body, now_ms};
use crate::workflow::budget::CallSite;
use crate::workflow::call::{CallId, Work};
use crate::workflow::context::RunContext;
use crate::workflow::events::ChildEvents;
use crate::workflow::journal::{Check, CheckKind, Effects, Entry, Started};
use crate::workflow::meter::Meter;
use crate::workflow::past::Unfinished;
use crate::workflow::permits::Permit;
use crate::workflow::plan::Plan;
use crate::workflow::progress::Progress;
use crate::workflow::worktree::Lease;

const DEFAULT_TRIES: u32 = 3;
/// The source of a message that uses up a try. The log is the count, so a kill can neither lose a try nor cost one.
const REJECTION: &str = "workflow-rejection";
const NOTE: &str = "workflow";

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
    pub(super) permit: Option<Permit>,
    pub(super) conversation: Conversation,
    /// What the child is told next.
    pub(super) messages: Vec<Arc<Message>>,
    /// The worktree that an earlier attempt left its work in, and the state that was saved with it.
    pub(super) reclaimed: Option<(Lease, String)>,
    failed_tries: u32,
    time_left: Option<Duration>,
}

impl Task {
    pub(in crate::workflow) fn new(
        run: &Arc<RunContext>,
        call: CallId,
        mut plan: Plan,
        line: Option<u32>,
        mut earlier: Unfinished,
        permit: Permit,
    ) -> Self {
        let options = &plan.call.options;
        let max_steps = options.max_steps.map(Into::into).or(run.limits.steps);
        let reclaimed = earlier.session.as_ref().and_then(|session| run.worktrees.get()?.reclaim(session));
        let is_in_place = options.isolation.is_none() && run.queue.get().is_none();
        // A history is of no use without the files that it has changed.
        let is_undone = || undo::has_begun(&run.folder.undo_log(&call.to_string()));
        let can_go_on = || {
            matches!(plan.call.work, Work::Prompt(_)) && (reclaimed.is_some() || is_in_place && !is_undone())
        };
        earlier.session.take_if(|_| !can_go_on() && earlier.submitted.is_none());
        let id = earlier.session.clone().unwrap_or_else(session::new_id);
        let site = CallSite { phase: plan.call.phase().to_owned(), line };
        let meter = Meter::new(&run.accounting, call, site, &id, max_steps);
        plan.spec.inheritance.installers.push(meter.installer());
        Self {
            run: run.clone(),
            call,
            conversation: Conversation::new(
                &id,
                run.folder.transcript(&id),
                run.log_pool.clone(),
                plan.schema.clone(),
                ChildEvents::new(&run.events, plan.call.label(), plan.call.phase()),
            ),
            id,
            label: plan.call.label(),
            time_left: options.timeout_ms.map(|ms| Duration::from_millis(ms.get())),
            plan,
            meter,
            effects: Effects::default(),
            earlier,
            permit: Some(permit),
            reclaimed,
            messages: Vec::new(),
            failed_tries: 0,
        }
    }

    pub(in crate::workflow) fn started(&self) -> Started {
        Started {
            call: self.call,
            at: now_ms(),
            session: self.id.clone(),
            prompt: self.plan.call.text().into_owned(),
            base: self.earlier.base.clone(),
            command: self.is_command(),
            continued: self.earlier.session.is_some(),
        }
    }

    /// Takes its counts from its log, and has the prompt sent unless it is there.
    async fn catch_up(&mut self) -> Result<(), Failure> {
        let Work::Prompt(prompt) = &self.plan.call.work else { return Ok(()) };
        let events =
            if self.earlier.session.is_some() { self.conversation.events().await? } else { Vec::new() };
        let (mut activity, mut has_prompt) = (self.meter.activity.lock(), false);
        for event in events.iter().filter(|event| event.replaces.is_none()) {
            match &event.body {
                Body::User(message) => {
                    has_prompt |= message.source.is_user();
                    self.failed_tries += u32::from(message.source.kind == REJECTION);
                }
                Body::Assistant(_) => activity.steps += 1,
                Body::Call(_) => activity.changed = true,
                _ => {}
            }
        }
        if !has_prompt {
            self.messages.extend(
                self.plan
                    .writes
                    .as_ref()
                    .map(|writes| Message::context(Source::new(NOTE), writes.to_string())),
            );
            self.messages.push(Message::user(prompt.clone()));
        }
        Ok(())
    }

    pub(in crate::workflow) async fn run(&mut self) -> Result<Value, Failure> {
        self.catch_up().await?;
        // Boxed, so that a task in place does not carry their large futures.
        let result = if self.plan.call.options.isolation.is_some() {
            Box::pin(self.run_isolated()).await
        } else if self.run.queue.get().is_some() {
            Box::pin(self.run_on_branch()).await
        } else {
            self.run_in_place().await
        };
        self.permit = None;
        self.conversation.lifecycle.end(result.as_ref());
        result
    }

    /// Whether later calls may see something that it did, so that they must run again if it does.
    pub(in crate::workflow) fn has_changed_files(&self) -> bool {
        if self.run.queue.get().is_some() {
            return self.effects.landed;
        }
        let has_acted =
            self.is_command() || self.plan.program.is_some() || self.meter.activity.lock().changed;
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
        let messages = std::mem::take(&mut self.messages);
        if let Some(child) = &self.plan.program {
            let asking = Box::pin(self.conversation.ask_program(child, spec, &self.label, messages));
            return within(&mut self.time_left, &self.meter, asking).await;
        }
        let asking = self.conversation.ask(spec, messages);
        within(&mut self.time_left, &self.meter, asking).await
    }

    /// Runs its own check, if it has one, and returns it if it failed.
    pub(super) async fn own_check(&mut self, spec: Spec) -> Result<Option<Check>, Failure> {
        let Some(command) = &self.plan.call.options.check else { return Ok(None) };
        let running = Box::pin(command.run_guarded(spec, self.run.limits.check_timeout()));
        let check =
            Check::of(CheckKind::Check, command, within(&mut self.time_left, &self.meter, running).await?);
        if check.passed { self.record(&check).map(|()| None) } else { Ok(Some(check)) }
    }

    /// Queues messages that an earlier attempt did not get to send.
    pub(super) fn tell(&mut self, messages: Vec<Arc<Message>>) {
        self.failed_tries +=
            messages.iter().filter(|message| message.source.kind == REJECTION).count() as u32;
        self.messages.extend(messages);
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
        self.failed_tries += u32::from(check.uses_a_try());
        let reason = check.summary();
        if check.uses_a_try() && (self.is_command() || self.failed_tries >= tries) {
            let cause = check.cause().map(|line| format!(": {line:.300}")).unwrap_or_default();
            return Err(Failure::new(Code::CheckFailed, format!("{reason}{cause}")));
        }
        let progress = Progress::SentBack { label: &self.label, reason: &reason };
        self.run.accounting.reporter.report(progress);
        let text = format!(
            "Your answer was not accepted: {reason}.\n\n{}\n\n{advice} Then answer again.",
            check.output
        );
        self.messages
            .push(Message::context(Source::new(if check.uses_a_try() { REJECTION } else { NOTE }), text));
        Ok(())
    }
}
