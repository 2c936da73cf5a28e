//! What Converse leaves to each maker's models: thinking, caching, and which blocks may share a turn.

use serde_json::{Value, json};

use crate::base::Failure;
use crate::llm::body::RequestOptions;
use crate::llm::wire::anthropic::budget;
use crate::llm::{Quirks, Retention, Thinking};

/// Parts of the names of the Claude models that have no cache.
const UNCACHED: &[&str] = &["claude-3-haiku", "claude-3-sonnet", "claude-3-opus", "claude-3-5-sonnet"];
/// Those before 4.5, whose cache lasts five minutes only.
const BEFORE_4_5: &[&str] = &["claude-3", "-4-2025", "-4-1-"];

/// `model` is in lower case. An ARN may hide the name, so the settings can say that it is Claude.
pub(in crate::llm) fn quirks_for(mut quirks: Quirks, model: &str) -> Quirks {
    let is_any = |parts: &[&str]| parts.iter().any(|part| model.contains(part));
    if !quirks.is_claude && model.contains("claude") {
        quirks.is_claude = true;
        if is_any(BEFORE_4_5) || model.contains("-4-5-") {
            quirks.thinking = Thinking::Budget;
        }
    }
    if is_any(UNCACHED) || !(quirks.is_claude || is_nova(model)) {
        quirks.retention = Retention::None;
    } else if quirks.retention == Retention::Long && (is_any(BEFORE_4_5) || is_nova(model)) {
        quirks.retention = Retention::Short;
    }
    quirks.isolates_tool_blocks = is_any(&["meta.", "mistral."]);
    quirks
}

fn is_nova(model: &str) -> bool {
    model.contains("amazon.nova")
}

/// The `additionalModelRequestFields` that ask for `effort`.
pub(super) fn thinking(model: &str, effort: &str, options: RequestOptions<'_>) -> Result<Value, Failure> {
    let at_most_high = if matches!(effort, "xhigh" | "max") { "high" } else { effort };
    Ok(if options.quirks.thinking == Thinking::Budget {
        let budget = budget(effort, options.budgets, options.max_tokens.unwrap_or(u64::MAX))?;
        json!({ "thinking": { "type": "enabled", "budget_tokens": budget } })
    } else if options.quirks.is_claude {
        json!({ "thinking": { "type": "adaptive" }, "output_config": { "effort": effort } })
    } else if is_nova(model) {
        json!({ "reasoningConfig": { "type": "enabled", "maxReasoningEffort": at_most_high } })
    } else if model.contains("gpt-oss") {
        json!({ "reasoning_effort": at_most_high })
    } else if model.contains("gpt-") {
        json!({ "reasoning": { "effort": effort } })
    } else {
        json!({ "reasoning_effort": effort })
    })
}
