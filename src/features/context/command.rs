//! `/compact`.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::compaction::Compaction;
use super::{CompactionConfig, meter};
use crate::agent::{Agent, Status};
use crate::base::Failure;
use crate::features::{Feature, Mount};
use crate::services::commands::{Command, Usage, refusal};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CompactCommand {}

impl Feature for CompactCommand {
    const NAME: &'static str = "@deepseek-ai/dsh-command-compact";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let usage = Usage::new("compact", "[what to keep]", "Replace the conversation with a summary");
        at.scope.add_command(usage, self);
        Ok(())
    }
}

/// Summarises the whole history of an idle agent. Returns the number of messages replaced.
pub(crate) async fn compact_now(agent: &Arc<Agent>, focus: &str) -> Result<usize, Failure> {
    let config: Arc<CompactionConfig> =
        agent.scope.nearest().ok_or_else(|| refusal("/compact needs the row compaction-basic"))?;
    if agent.status() == Status::Running {
        return Err(refusal("/compact is not available during a turn; wait for its end, or stop it"));
    }
    let _idle = agent.between_turns().await;
    let (route, history) = (meter::current_route(agent), agent.session.shown());
    let compaction = Compaction { agent, policy: config.policy(&route), route: &route, turn: None, focus };
    compaction.run(&history, history.len()).await
}

#[async_trait]
impl Command for CompactCommand {
    async fn run(&self, agent: &Arc<Agent>, focus: &str) -> Result<String, Failure> {
        let before = agent.session.tokens();
        let count = compact_now(agent, focus).await?;
        if count == 0 {
            return Ok("Nothing to compact.".to_owned());
        }
        let after = meter::measure(agent)?;
        Ok(format!(
            "Compacted {count} messages: about {before} tokens are now {}, {}% of the window.",
            after.total_tokens,
            after.percent()
        ))
    }
}
