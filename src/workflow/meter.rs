//! Middleware on a child's model and tool calls: prices requests, reuses replies, and detects side effects.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;

use super::accounting::RunAccounting;
use super::budget::{CallSite, Reservation, Unsent};
use super::call::CallId;
use super::journal::{Entry, Spent};
use super::program::check_limits;
use super::replies::Key;
use super::spending::Spending;
use crate::agent::{
    Agent, Effect, Execute, Generate, Installer, Listener, Next, Notice, Order, Purpose, ToolResult,
};
use crate::base::{Code, Failure};
use crate::llm::{Delta, Fingerprint, ModelInfo, Reply};
use crate::services::subagents::RunProgram;
use crate::session::now_ms;

/// What one child and its descendants have done.
#[derive(Default)]
pub(super) struct ChildActivity {
    pub steps: u32,
    pub changed: bool,
    /// Lines for the run's file of replies. They are written only if the child succeeds, so that a failure is never reused.
    pub replies: Vec<u8>,
    repeats: HashMap<Fingerprint, u32>,
    /// The time spent waiting for room in the budget, and the start of a wait that is under way.
    waited: Duration,
    waiting_since: Option<Instant>,
}

pub(super) struct Meter {
    accounting: Arc<RunAccounting>,
    /// How many children started before this one.
    rank: usize,
    call: CallId,
    site: CallSite,
    session: String,
    max_steps: Option<u32>,
    pub activity: Mutex<ChildActivity>,
}

impl Meter {
    pub(super) fn new(
        accounting: &Arc<RunAccounting>,
        call: CallId,
        site: CallSite,
        session: &str,
        max_steps: Option<u32>,
    ) -> Arc<Self> {
        Arc::new(Self {
            accounting: accounting.clone(),
            rank: accounting.children.fetch_add(1, Ordering::Relaxed),
            call,
            site,
            session: session.to_owned(),
            max_steps,
            activity: Mutex::default(),
        })
    }

    pub(super) fn installer(self: &Arc<Self>) -> Installer {
        let meter = self.clone();
        Arc::new(move |scope| {
            scope.listen::<Generate>(Order::Last, meter.clone());
            scope.listen::<Execute>(Order::Last, meter.clone());
            scope.listen::<RunProgram>(Order::Last, meter.clone());
            let (accounting, call) = (meter.accounting.clone(), meter.call);
            scope.observe(move |_, notice| {
                if let Notice::Delta(Delta::Wait { cause, delay, outage }) = notice {
                    accounting.note_wait(call, cause, *delay, *outage);
                }
            });
        })
    }

    /// How long the child has waited for room in the budget so far.
    pub(super) fn waited(&self) -> Duration {
        let activity = self.activity.lock();
        activity.waited + activity.waiting_since.map_or(Duration::ZERO, |since| since.elapsed())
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

    /// Waits for room in the budget, if the run has one.
    async fn reserve(&self, hook: &Generate, model: &ModelInfo) -> Result<Option<Reservation<'_>>, Failure> {
        let Some(budget) = &self.accounting.budget else { return Ok(None) };
        budget.check_price(&hook.request.route, model)?;
        let request = Unsent::new(&hook.request, hook.purpose == Purpose::Aside, &self.site, model);
        self.activity.lock().waiting_since.get_or_insert_with(Instant::now);
        let _waiting = Waiting(self);
        let reservation = budget.reserve(self.rank, request).await?;
        self.accounting.journal.write(&Entry::Reserved { call: self.call, amount: reservation.amount })?;
        Ok(Some(reservation))
    }

    fn entry(&self, agent: &Agent, hook: &Generate, spending: Spending) -> Spent {
        let (Spending { usage, cost, cache_saved, .. }, route) = (spending, &hook.request.route);
        Spent {
            call: self.call,
            at: now_ms(),
            usage,
            provider: Some(route.provider.clone()),
            model: Some(route.model.clone()),
            cost,
            cache_saved,
            indirect: hook.purpose == Purpose::Aside || agent.id() != self.session,
        }
    }
}

/// Stops the clock of a wait for the budget, however that wait ends.
struct Waiting<'a>(&'a Meter);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let waited = self.0.waited();
        let mut activity = self.0.activity.lock();
        (activity.waited, activity.waiting_since) = (waited, None);
    }
}

#[async_trait]
impl Listener<Generate> for Arc<Meter> {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        next: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        self.check_steps(hook.purpose)?;
        let (accounting, key) = (&self.accounting, self.key(hook.request.fingerprint()));
        let route = &hook.request.route;
        let model = agent.scope.provider(&route.provider)?.adapter.model(&route.model);
        let spending = |reply: &Reply| Spending::of(reply.usage, model.price);
        let reply = if let Some(reply) = accounting.reply_cache.get(key) {
            accounting.note_reused(self.entry(agent, hook, spending(&reply)));
            reply
        } else {
            let reservation = self.reserve(hook, &model).await?;
            let result = next.run(hook).await;
            if let Some(reservation) = reservation {
                reservation.settle(result.as_ref().ok().map(spending));
                if result.is_err() {
                    accounting.journal.write(&Entry::Released { call: self.call })?;
                }
            }
            let reply = result?;
            accounting.note_spent(&self.site.phase, self.entry(agent, hook, spending(&reply)))?;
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

#[async_trait]
impl Listener<RunProgram> for Arc<Meter> {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut RunProgram,
        next: Next<'_, RunProgram>,
    ) -> Result<(), Failure> {
        check_limits(&hook.route.provider, self.accounting.budget.is_some(), self.max_steps.is_some())?;
        self.activity.lock().changed = true;
        // A guard, so that a program that runs out of time still counts.
        let mut run = scopeguard::guard(hook, |run| {
            if run.report.may_have_spent {
                let model = Some(&run.route.model).filter(|model| !model.is_empty());
                let spent = Spent {
                    call: self.call,
                    at: now_ms(),
                    usage: run.report.usage,
                    provider: Some(run.route.provider.clone()),
                    model: Some(model.map_or("unknown", String::as_str).to_owned()),
                    cost: run.report.cost,
                    cache_saved: 0.0,
                    indirect: false,
                };
                // If the journal cannot be written, the child's last entry says so.
                let _ = self.accounting.note_spent(&self.site.phase, spent);
            }
        });
        next.run(&mut run).await
    }
}
