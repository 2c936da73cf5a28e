//! The `compaction-basic` row: compacts when a request would pass the threshold, or has overflowed.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::compaction::Compaction;
use super::meter::{self, ContextUsage};
use super::prune::prune;
use super::{CompactionConfig, cut};
use crate::agent::{Agent, ChooseRoute, Listener, Next, Order, RequestFailed};
use crate::base::Failure;
use crate::features::{Feature, Mount};
use crate::llm::{Role, Route};

impl Feature for CompactionConfig {
    const NAME: &'static str = "@deepseek-ai/dsh-compaction-basic";
    const PROVIDES: &'static [&'static str] = &["compaction"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        self.check()?;
        let config = Arc::new(self);
        if config.auto != Some(false) {
            at.scope.listen::<ChooseRoute>(Order::First, Triggers(config.clone()));
            at.scope.listen::<RequestFailed>(Order::Last, Triggers(config.clone()));
        }
        at.scope.add(config);
        Ok(())
    }
}

struct Triggers(Arc<CompactionConfig>);

/// One agent's recent compaction attempts.
#[derive(Default)]
struct Attempts {
    /// The turn and step that overflowed last, and how often.
    overflows: ((u32, u32), u32),
    /// Token counts at which compaction is skipped, because it has just failed to get below the threshold.
    stalled: std::ops::Range<u64>,
}

impl Triggers {
    /// Whether this row applies to `agent`. A preset's row overrides the host's.
    fn applies_to(&self, agent: &Agent) -> bool {
        agent.scope.nearest().is_some_and(|nearest| Arc::ptr_eq(&nearest, &self.0))
    }

    fn compaction<'a>(&'a self, agent: &'a Arc<Agent>, route: &'a Route, turn: u32) -> Compaction<'a> {
        Compaction { agent, policy: self.0.policy(route), route, turn: Some(turn), focus: "" }
    }
}

fn warn(agent: &Agent, failure: &Failure) {
    agent.host().env.warnings.warn(format!("cannot compact the conversation: {failure}"));
}

#[async_trait]
impl Listener<ChooseRoute> for Triggers {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut ChooseRoute,
        next: Next<'_, ChooseRoute>,
    ) -> Result<Route, Failure> {
        let route = next.run(hook).await?;
        let compaction = self.compaction(agent, &route, hook.step.turn);
        // An unknown provider is ignored here; the request itself reports it.
        if let Ok(reading) = meter::measure_on(agent, &route)
            && reading.total_tokens >= compaction.policy.threshold(reading)
            && self.applies_to(agent)
        {
            let attempts = agent.scope.state::<Mutex<Attempts>>();
            let is_stalled = attempts.lock().stalled.contains(&reading.total_tokens);
            if !is_stalled {
                compact_below_threshold(&compaction, reading)
                    .await
                    .unwrap_or_else(|failure| warn(agent, &failure));
                let size = agent.session.tokens();
                let is_over = size >= compaction.policy.threshold(reading);
                attempts.lock().stalled = if is_over { size..size.saturating_add(size / 10) } else { 0..0 };
            }
        }
        Ok(route)
    }
}

/// For plugins: does what the row does before a request, or after one that `overflowed`.
pub(crate) async fn compact_if_needed(
    agent: &Arc<Agent>,
    turn: u32,
    overflowed: bool,
) -> Result<(), Failure> {
    let config =
        agent.scope.nearest().ok_or_else(|| super::summary::failed("it needs the row compaction-basic"))?;
    let (triggers, route) = (Triggers(config), meter::current_route(agent));
    let (compaction, reading) = (triggers.compaction(agent, &route, turn), meter::measure_on(agent, &route)?);
    if overflowed {
        recover_from_overflow(&compaction).await;
    } else if reading.total_tokens >= compaction.policy.threshold(reading) {
        compact_below_threshold(&compaction, reading).await?;
    }
    Ok(())
}

async fn compact_below_threshold(compaction: &Compaction<'_>, reading: ContextUsage) -> Result<(), Failure> {
    let Compaction { agent, policy, route, .. } = compaction;
    let (threshold, mut retained) = (policy.threshold(reading), policy.retained(reading));
    if retained >= threshold {
        let message = format!(
            "{} would keep {retained} tokens, with a threshold of {threshold}; \
             lower retainTokens, retainRatio or headroomTokens of compaction-basic",
            route.model
        );
        return Err(super::summary::failed(&message));
    }
    // Do not prune the results after the model's last reply, since it has not read them yet.
    let history = agent.session.shown();
    let unread = history.iter().rposition(|entry| entry.message.role == Role::Assistant).unwrap_or(0);
    prune(agent, &history[..unread]);
    for _ in 0..=policy.retries() {
        if agent.session.tokens() < threshold {
            break;
        }
        let history = agent.session.shown();
        compaction.run(&history, cut::tail(&history, retained)).await?;
        retained /= 2;
    }
    Ok(())
}

#[async_trait]
impl Listener<RequestFailed> for Triggers {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut RequestFailed,
        next: Next<'_, RequestFailed>,
    ) -> Result<bool, Failure> {
        if !hook.failure.is_overflow() || !self.applies_to(agent) {
            return next.run(hook).await;
        }
        let count = {
            let (attempts, step) = (agent.scope.state::<Mutex<Attempts>>(), (hook.step.turn, hook.step.step));
            let (last, count) = &mut attempts.lock().overflows;
            *count = if std::mem::replace(last, step) == step { *count + 1 } else { 1 };
            *count
        };
        let route = meter::current_route(agent);
        let compaction = self.compaction(agent, &route, hook.step.turn);
        if count <= compaction.policy.overflow_retries() && recover_from_overflow(&compaction).await {
            return Ok(true);
        }
        next.run(hook).await
    }
}

/// After a context overflow, prunes and summarises as much as possible. Returns whether anything was freed.
async fn recover_from_overflow(compaction: &Compaction<'_>) -> bool {
    let agent = compaction.agent;
    let pruned = prune(agent, &agent.session.shown());
    let history = agent.session.shown();
    let (older, newest) = history.split_at(cut::tail(&history, 0));
    // If the newest batch of tool results is most of the history, summarise it too.
    let is_bulk = newest.len() > 2 && cut::tokens(newest) > cut::tokens(older);
    let summarised = compaction.run(&history, if is_bulk { history.len() } else { older.len() }).await;
    summarised.inspect_err(|failure| warn(agent, failure)).is_ok_and(|count| count > 0) || pruned
}
