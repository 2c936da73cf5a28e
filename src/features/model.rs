//! The default route of new agents, and the settings of the loop.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{ParallelCalls, Service};
use crate::services::defaults::DefaultModel;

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
