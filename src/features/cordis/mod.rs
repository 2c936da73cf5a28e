//! The `cordis_*` tools, with which a model writes a plugin and tries it in its own session.

mod command;
mod define;
mod inspect;
mod registry;
mod run;

use std::sync::Arc;

use async_trait::async_trait;
use registry::Registry;
pub(crate) use registry::has_running_plugin;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{Agent, Created, Listener, Next, Order};
use crate::base::Failure;
use crate::services::commands::Usage;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CordisTools {}

impl Feature for CordisTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-cordis";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        define::add_tool(at.scope);
        run::add_tools(at.scope);
        inspect::add_tools(at.scope);
        let usage = Usage::new("cordis", "[stop]", "List or stop the plugins written in this session");
        at.scope.add_command(usage, command::Cordis);
        at.scope.listen(Order::First, self);
        Ok(())
    }
}

#[async_trait]
impl Listener<Created> for CordisTools {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Created,
        next: Next<'_, Created>,
    ) -> Result<(), Failure> {
        // Made before any child starts, so that a guard that comes later binds them all. A child is refused one.
        let _ = Registry::of(agent);
        next.run(hook).await
    }
}
