//! The default route of new agents, and the settings of the loop.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{ParallelCalls, Service};
use crate::llm::Route;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct DefaultModel {
    provider: String,
    model: String,
    reasoning_effort: Option<String>,
    max_tokens: Option<NonZeroU64>,
}

impl Default for DefaultModel {
    fn default() -> Self {
        let (provider, model) =
            (super::deepseek::PROVIDER.to_owned(), super::deepseek::DEFAULT_MODEL.to_owned());
        Self { provider, model, reasoning_effort: None, max_tokens: None }
    }
}

impl DefaultModel {
    pub(crate) fn route(&self) -> Route {
        Route {
            provider: self.provider.clone(),
            model: self.model.clone(),
            reasoning_effort: self.reasoning_effort.clone(),
            max_tokens: self.max_tokens.map(NonZeroU64::get),
            ..Route::default()
        }
    }
}

impl Service for DefaultModel {
    const NAME: &'static str = "agentDefaultModel";
}

impl Feature for DefaultModel {
    const NAME: &'static str = "@deepseek-ai/dsh-agent-default-model";
    const PROVIDES: &'static [&'static str] = &[<Self as Service>::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.provide(Arc::new(self));
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct AgentLoop {
    max_parallel_tool_calls: Option<NonZeroUsize>,
}

impl Feature for AgentLoop {
    const NAME: &'static str = "@deepseek-ai/dsh-agent-loop";
    const UNUSED: &'static [&'static str] = &["agents"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        if let Some(width) = self.max_parallel_tool_calls {
            at.scope.add(ParallelCalls(width.get()));
        }
        Ok(())
    }
}
