//! Sits between a child and its model and tools: counts tokens, reuses replies, and notices changes.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::replies::{Earlier, Key};
use super::summary::Saved;
use super::{Progress, Reporter};
use crate::agent::{Agent, Effect, Execute, Generate, Heritage, Listener, Next, Order, ToolResult};
use crate::llm::{Failure, Fingerprint, Reply, Usage};

pub(super) const OVER_BUDGET: &str = "OVER_BUDGET";

/// What the children of a run share.
pub(super) struct Ledger {
    pub reporter: Reporter,
    pub earlier: Earlier,
    /// The tokens that this attempt may spend.
    pub budget: Option<u64>,
    /// Children under way may go on past the budget, so as not to waste their work, but not past this.
    pub ceiling: Option<u64>,
    pub spent: Mutex<Usage>,
    pub saved: Mutex<Saved>,
    /// Cancelled once the provider has answered a request.
    pub answered: CancellationToken,
}

impl Ledger {
    pub(super) fn has_reached(&self, limit: Option<u64>) -> bool {
        limit.is_some_and(|limit| self.spent.lock().total() >= limit)
    }
}

/// What one child and its descendants have done.
#[derive(Default)]
pub(super) struct Account {
    pub usage: Usage,
    pub changed: bool,
    /// Lines for the run's replies, which are kept only if the child succeeds: a failure must not be reused.
    pub replies: Vec<u8>,
    repeats: HashMap<Fingerprint, u32>,
}

pub(super) struct Meter {
    ledger: Arc<Ledger>,
    phase: String,
    occurrence: u32,
    pub account: Mutex<Account>,
}

impl Meter {
    pub(super) fn new(ledger: &Arc<Ledger>, phase: &str, occurrence: u32) -> Arc<Self> {
        Arc::new(Self {
            ledger: ledger.clone(),
            phase: phase.to_owned(),
            occurrence,
            account: Mutex::default(),
        })
    }

    pub(super) fn heritage(self: &Arc<Self>) -> Heritage {
        let meter = self.clone();
        Arc::new(move |scope| {
            scope.listen::<Generate>(Order::Last, meter.clone());
            scope.listen::<Execute>(Order::Last, meter.clone());
        })
    }

    fn key(&self, request: Fingerprint) -> Key {
        let mut account = self.account.lock();
        let repeat = account.repeats.entry(request).and_modify(|count| *count += 1).or_default();
        Key::new(&request, self.occurrence, *repeat)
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
        let (ledger, key) = (&self.ledger, self.key(hook.request.fingerprint()));
        let reply = if let Some(reply) = ledger.earlier.get(key) {
            ledger.saved.lock().add(reply.usage);
            reply
        } else if ledger.has_reached(ledger.ceiling) {
            return Err(Failure::new(OVER_BUDGET, "the run has spent twice its --max-tokens"));
        } else {
            let reply = next.run(hook).await?;
            *ledger.spent.lock() += reply.usage;
            self.account.lock().usage += reply.usage;
            ledger.answered.cancel();
            ledger.reporter.report(Progress::Spent { phase: &self.phase, usage: reply.usage });
            reply
        };
        key.write(&reply, &mut self.account.lock().replies);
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
        if !self.account.lock().changed && hook.tool.effect(&hook.call.arguments).await == Effect::Changes {
            self.account.lock().changed = true;
        }
        next.run(hook).await
    }
}
