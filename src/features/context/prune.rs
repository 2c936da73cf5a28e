//! Cuts the middle out of long results in the history. It needs no model, so it comes before a summary.

use std::sync::Arc;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::with_text;
use crate::agent::Agent;
use crate::features::{Feature, Mount};
use crate::llm::Message;
use crate::session::{Body, HistoryEntry, Span, ToolResultEvent};

const MARKER: &str = "\n\n[... tool result middle pruned ...]\n\n";

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct Pruner {
    threshold_chars: usize,
    head_chars: usize,
    tail_chars: usize,
}

impl Default for Pruner {
    fn default() -> Self {
        Self { threshold_chars: 8192, head_chars: 4096, tail_chars: 1024 }
    }
}

impl Feature for Pruner {
    const NAME: &'static str = "@deepseek-ai/dsh-compaction-tool-result-pruner";
    const PROVIDES: &'static [&'static str] = &["toolResultPruner"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let kept = self.head_chars.saturating_add(self.tail_chars).saturating_add(MARKER.len());
        ensure!(
            kept <= self.threshold_chars,
            "headChars, tailChars and the marker come to {kept}; raise thresholdChars to that, or lower them"
        );
        at.scope.add(self);
        Ok(())
    }
}

impl Pruner {
    fn shorten(&self, text: &str) -> Option<String> {
        let length = Some(text.chars().count()).filter(|length| *length > self.threshold_chars)?;
        let (head, tail) = (text.chars().take(self.head_chars), text.chars().skip(length - self.tail_chars));
        Some(head.chain(MARKER.chars()).chain(tail).collect())
    }
}

/// Prunes the results among `entries`, if the agent has a pruner. Returns whether any was long enough.
pub(super) fn prune(agent: &Arc<Agent>, entries: &[HistoryEntry]) -> bool {
    let Some(pruner) = agent.scope.nearest::<Pruner>() else { return false };
    let mut pruned = false;
    for HistoryEntry { seq, message } in entries {
        if let Some(id) = &message.tool_call_id
            && let Some(text) = pruner.shorten(&message.text())
            && let Some(event) = agent.session.event(*seq)
            && let Body::Result(original) = &event.body
        {
            let span = Span { start: *seq, end: *seq };
            let facts = json!({ "shadowedRange": span, "shadowedSeqs": [seq], "shadowedTokenCount": message.tokens() });
            agent.record(Body::other("compaction/prune", facts));
            let message = Message::tool_result(id, with_text(&message.content, text), message.is_error);
            agent.record_replacing(Body::Result(ToolResultEvent { message, ..original.clone() }), Some(span));
            pruned = true;
        }
    }
    pruned
}
