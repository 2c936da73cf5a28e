//! A tool result too large for the context is saved to a file, and the model gets its head, its tail and the path.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{head_and_tail, with_text};
use crate::agent::{Agent, Listener, Next, Order, PostExecute, ToolResult};
use crate::base::Failure;
use crate::features::{Feature, Mount};
use crate::services::spill::{InlineLimit, limit, save};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct SpillPolicy {
    max_inline_bytes: Option<usize>,
    /// Counted as four bytes each. With neither limit, nothing spills.
    max_inline_tokens: Option<usize>,
}

impl Feature for SpillPolicy {
    const NAME: &'static str = "@deepseek-ai/dsh-spill-policy";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let by_tokens = self.max_inline_tokens.map(|tokens| tokens.saturating_mul(4));
        if let Some(bytes) = self.max_inline_bytes.into_iter().chain(by_tokens).min() {
            at.scope.add(InlineLimit(bytes));
            at.scope.listen(Order::First, Spiller);
        }
        Ok(())
    }
}

struct Spiller;

#[async_trait]
impl Listener<PostExecute> for Spiller {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut PostExecute,
        next: Next<'_, PostExecute>,
    ) -> Result<ToolResult, Failure> {
        let mut result = next.run(hook).await?;
        let text = result.text();
        if let Some(limit) = limit(&hook.call).filter(|limit| text.len() > *limit)
            && let Some(pointer) = save(agent, text.clone()).await
        {
            let join = |(head, tail): (&str, &str)| {
                let omitted = text.len() - head.len() - tail.len();
                format!("{head}\n[... {omitted} bytes left out ...]\n{tail}\n\n[{pointer}]")
            };
            let shown = join(head_and_tail(&text, limit.saturating_sub(join(("", "")).len())));
            result.output.content = with_text(&result.output.content, shown);
        }
        Ok(result)
    }
}
