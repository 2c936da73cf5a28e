//! How full an agent's context is.

use serde::Serialize;

use crate::agent::Agent;
use crate::base::Failure;
use crate::llm::Route;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ContextUsage {
    /// The size of the next request.
    pub total_tokens: u64,
    pub context_window: u64,
    /// The part of the window that a reply may take.
    pub max_tokens: u64,
}

impl ContextUsage {
    pub(crate) fn percent(&self) -> u64 {
        self.total_tokens.saturating_mul(100) / self.context_window.max(1)
    }
}

/// The route of the newest request, which a router may have chosen, or else the agent's own.
pub(super) fn current_route(agent: &Agent) -> Route {
    agent.request_header().map_or_else(|| agent.route(), |header| header.config.clone())
}

pub(crate) fn measure(agent: &Agent) -> Result<ContextUsage, Failure> {
    measure_on(agent, &current_route(agent))
}

pub(super) fn measure_on(agent: &Agent, route: &Route) -> Result<ContextUsage, Failure> {
    let model = agent.scope.provider(&route.provider)?.adapter.model(&route.model);
    Ok(ContextUsage {
        total_tokens: agent.session.tokens(),
        context_window: model.context_window,
        max_tokens: route.max_tokens.unwrap_or(model.max_tokens),
    })
}
