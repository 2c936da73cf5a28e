//! A tool result too large for the context is saved to a file, and the model gets its head, its tail and the path.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{SpillStore, head_and_tail, with_text};
use crate::agent::{Agent, Call, Listener, Next, Order, PostExecute, ToolResult};
use crate::base::Failure;
use crate::features::{Feature, Mount};

/// Enough for a notice with a path in it, and a command's exit status.
const NOTICE_BYTES: usize = 1024;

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

#[derive(Clone)]
struct InlineLimit(usize);

/// The inline size limit for `call`. Calls from programs have none, nor does `read`, which reads spilled results back.
fn limit(call: &Call) -> Option<usize> {
    let InlineLimit(bytes) = call.agent.scope.nearest()?;
    (call.parent.is_none() && call.name != "read").then_some(bytes)
}

/// How many bytes a tool that does its own spilling may return without being spilled again.
pub(crate) fn room(call: &Call) -> usize {
    limit(call).map_or(usize::MAX, |bytes| bytes.saturating_sub(NOTICE_BYTES).max(bytes / 2))
}

pub(crate) fn pointer(path: &Path) -> String {
    format!("Full result stored at: {} (use read or grep on it)", path.display())
}

/// Saves `text`, and says where it is. `None` if there is no store or it fails.
pub(crate) async fn save(agent: &Agent, text: String) -> Option<String> {
    let saved = agent.scope.service::<SpillStore>()?.save(text).await;
    let warn = |error| agent.host().env.warnings.warn(format!("cannot save a large result: {error}"));
    saved.map(|path| pointer(&path)).map_err(warn).ok()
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
