//! The rows that mount the `subagents` service and its providers.

use std::num::NonZeroU16;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::agent::{Agent, Generate, Listener, MaxDepth, Next, Order, Purpose, Service};
use crate::base::Failure;
use crate::features::{Feature, Mount};
use crate::llm::Reply;
use crate::services::subagents::{RunProgram, SubagentMarker, SubagentProvider, Subagents, track_children};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Runtime {
    /// Levels of children, however they are started; 3 by default.
    max_depth: Option<u32>,
    /// Subagents that may ask a model at once. The rest wait.
    max_active_subagents: Option<NonZeroU16>,
}

impl Feature for Runtime {
    const NAME: &'static str = "@deepseek-ai/dsh-subagent";
    const PROVIDES: &'static [&'static str] = &[Subagents::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        if at.scope.service::<Subagents>().is_none() {
            at.scope.observe(track_children);
        }
        at.scope.provide(Arc::new(Subagents));
        if let Some(limit) = self.max_depth {
            at.scope.add(MaxDepth(limit));
        }
        if let Some(limit) = self.max_active_subagents {
            let limiter = RequestLimiter(Arc::new(Semaphore::new(limit.get().into())));
            at.scope.listen::<Generate>(Order::First, limiter.clone());
            at.scope.listen::<RunProgram>(Order::First, limiter);
        }
        Ok(())
    }
}

/// Limits concurrent model requests by subagents. A permit covers one request, so a subagent that is waiting
/// for its own children holds none.
#[derive(Clone)]
struct RequestLimiter(Arc<Semaphore>);

#[async_trait]
impl Listener<Generate> for RequestLimiter {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        next: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        let _place = match agent.scope.nearest().filter(|_| hook.purpose == Purpose::Step) {
            Some(SubagentMarker) => self.0.acquire().await.ok(),
            None => None,
        };
        next.run(hook).await
    }
}

/// Another program's requests cannot be seen, so it holds a permit for as long as it runs.
#[async_trait]
impl Listener<RunProgram> for RequestLimiter {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut RunProgram,
        next: Next<'_, RunProgram>,
    ) -> Result<(), Failure> {
        let is_workflow_child = agent.is_child() && agent.scope.nearest::<SubagentMarker>().is_none();
        let _place = if is_workflow_child { None } else { self.0.acquire().await.ok() };
        next.run(hook).await
    }
}

/// Starts children that see only their task.
pub(crate) type SpawnProvider = InProcess<false>;

/// Starts children that see their parent's finished turns.
pub(crate) type ForkProvider = InProcess<true>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct InProcess<const FORKS: bool> {
    provider_name: Option<String>,
}

impl<const FORKS: bool> Feature for InProcess<FORKS> {
    const NAME: &'static str = if FORKS {
        "@deepseek-ai/dsh-subagent-fork-in-process"
    } else {
        "@deepseek-ai/dsh-subagent-spawn-in-process"
    };

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let name = self.provider_name.unwrap_or_else(|| if FORKS { "fork" } else { "spawn" }.to_owned());
        at.scope.add(SubagentProvider { name, forks: FORKS, is_continuable: true, external: None });
        Ok(())
    }
}
