//! Middleware on a child's model and tool calls: counts tokens, reuses replies, and detects side effects.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::call::CallId;
use super::journal::{Entry, Journal, Spent, Wait};
use super::replies::{Key, ReplyCache};
use super::summary::Saved;
use super::{Progress, Reporter};
use crate::agent::{
    Agent, Effect, Execute, Generate, Installer, Listener, Next, Notice, Order, Purpose, ToolResult,
};
use crate::base::{Code, Failure};
use crate::llm::{Delta, Fingerprint, Reply, Usage};
use crate::session::now_ms;

/// What the children of a run share.
pub(super) struct RunAccounting {
    pub journal: Arc<Journal>,
    pub reporter: Reporter,
    pub reply_cache: ReplyCache,
    /// The tokens that this attempt may spend.
    pub budget: Option<u64>,
    /// The hard limit. Running children may exceed `budget`, so that their work is not wasted, but not this.
    pub ceiling: Option<u64>,
    pub spent: Mutex<Usage>,
    pub saved: Mutex<Saved>,
    /// Used as a one-shot signal: cancelled once the provider has answered a request.
    pub answered: CancellationToken,
}

impl RunAccounting {
    fn note_wait(&self, cause: &str, delay: Duration, outage: bool) {
        let wait = Wait { at: now_ms(), cause: cause.to_owned(), duration_ms: delay.as_millis() as u64 };
        // If the journal cannot be written, the next reply's entry says so.
        let _ = self.journal.write(&Entry::Waited(wait));
        self.reporter.report(Progress::Waiting { cause, delay, outage });
    }

    pub(super) fn has_reached(&self, limit: Option<u64>) -> bool {
        limit.is_some_and(|limit| self.spent.lock().total() >= limit)
    }
}

/// What one child and its descendants have done.
#[derive(Default)]
pub(super) struct ChildActivity {
    pub steps: u32,
    pub changed: bool,
    /// Lines for `replies.jsonl`. They are written only if the child succeeds, so that a failure is never reused.
    pub replies: Vec<u8>,
    repeats: HashMap<Fingerprint, u32>,
}

pub(super) struct Meter {
    accounting: Arc<RunAccounting>,
    phase: String,
    call: CallId,
    max_steps: Option<u32>,
    pub activity: Mutex<ChildActivity>,
}

impl Meter {
    pub(super) fn new(
        accounting: &Arc<RunAccounting>,
        call: CallId,
        phase: &str,
        max_steps: Option<u32>,
    ) -> Arc<Self> {
        Arc::new(Self {
            accounting: accounting.clone(),
            phase: phase.to_owned(),
            call,
            max_steps,
            activity: Mutex::default(),
        })
    }

    pub(super) fn installer(self: &Arc<Self>) -> Installer {
        let meter = self.clone();
        Arc::new(move |scope| {
            scope.listen::<Generate>(Order::Last, meter.clone());
            scope.listen::<Execute>(Order::Last, meter.clone());
            let accounting = meter.accounting.clone();
            scope.observe(move |_, notice| {
                if let Notice::Delta(Delta::Wait { cause, delay, outage }) = notice {
                    accounting.note_wait(&cause.message, *delay, *outage);
                }
            });
        })
    }

    fn check_steps(&self, purpose: Purpose) -> Result<(), Failure> {
        match self.max_steps.filter(|limit| purpose == Purpose::Step && self.activity.lock().steps >= *limit)
        {
            Some(limit) => Err(Failure::new(
                Code::MaxSteps,
                format!("it had not answered after {limit} requests, its limit"),
            )),
            None => Ok(()),
        }
    }

    fn key(&self, request: Fingerprint) -> Key {
        let mut activity = self.activity.lock();
        let repeat = activity.repeats.entry(request).and_modify(|count| *count += 1).or_default();
        Key::new(&request, self.call.occurrence, *repeat)
    }
}

#[async_trait]
impl Listener<Generate> for Arc<Meter> {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut Generate,
        next: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        self.check_steps(hook.purpose)?;
        let (accounting, key) = (&self.accounting, self.key(hook.request.fingerprint()));
        let reply = if let Some(reply) = accounting.reply_cache.get(key) {
            accounting.saved.lock().add(reply.usage);
            reply
        } else if accounting.has_reached(accounting.ceiling) {
            return Err(Failure::new(Code::OverBudget, "the run has spent twice its --max-tokens"));
        } else {
            let reply = next.run(hook).await?;
            *accounting.spent.lock() += reply.usage;
            accounting.journal.write(&Entry::Spent(Spent { call: self.call, usage: reply.usage }))?;
            accounting.answered.cancel();
            accounting.reporter.report(Progress::Spent { phase: &self.phase, usage: reply.usage });
            reply
        };
        let mut activity = self.activity.lock();
        activity.steps += u32::from(hook.purpose == Purpose::Step);
        key.write(&reply, &mut activity.replies);
        Ok(reply)
    }
}

#[async_trait]
impl Listener<Execute> for Arc<Meter> {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut Execute,
        next: Next<'_, Execute>,
    ) -> Result<ToolResult, Failure> {
        if !self.activity.lock().changed && hook.tool.effect(&hook.call.arguments).await == Effect::Changes {
            self.activity.lock().changed = true;
        }
        next.run(hook).await
    }
}
