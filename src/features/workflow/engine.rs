//! The row that sets the limits of runs.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

use super::cost::AskAbove;
use crate::features::{Feature, Mount};
use crate::workflow::{ChildSlots, RunLimits};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Engine {
    #[expect(dead_code, reason = "it has one value; any other is refused")]
    provider: Option<WorkflowChildProvider>,
    /// Children at once; 0 means the default, 16.
    #[serde(default)]
    max_concurrent_agents: usize,
    max_total_agents: Option<NonZeroUsize>,
    max_items_per_call: Option<NonZeroUsize>,
    /// How long a script may compute without waiting for a child.
    sync_timeout_ms: Option<NonZeroU64>,
    /// The requests that a child may make, unless its call gives `maxSteps`.
    max_steps: Option<NonZeroU32>,
    /// How long a check, a set-up or a command may run; 30 minutes by default.
    check_timeout_ms: Option<NonZeroU64>,
    /// The dollars that a run of the `workflow` tool may cost before the user is asked. By default there is no limit.
    ask_above_cost: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Provider")]
enum WorkflowChildProvider {
    Spawn,
}

impl Feature for Engine {
    const NAME: &'static str = "@deepseek-ai/dsh-workflow-ptc";
    const PROVIDES: &'static [&'static str] = &["workflowEngine"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        if let Some(dollars) = self.ask_above_cost {
            ensure!(
                dollars > 0.0,
                "`askAboveCost` must be a number of dollars above 0; leave it out for no limit"
            );
            at.scope.add(AskAbove(dollars));
        }
        let usual = RunLimits::default();
        let limits = RunLimits {
            width: NonZeroUsize::new(self.max_concurrent_agents).map_or(usual.width, NonZeroUsize::get),
            agents: self.max_total_agents.map_or(usual.agents, NonZeroUsize::get),
            items: self.max_items_per_call.map_or(usual.items, NonZeroUsize::get),
            spin: self.sync_timeout_ms.map_or(usual.spin, |ms| Duration::from_millis(ms.get())),
            steps: self.max_steps.map(NonZeroU32::get),
            check_timeout_ms: self.check_timeout_ms.map_or(usual.check_timeout_ms, NonZeroU64::get),
            ..usual
        };
        at.scope.provide(Arc::new(limits));
        ChildSlots::install(at.scope, limits.width);
        Ok(())
    }
}
