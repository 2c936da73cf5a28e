//! Maps Claude Code's agent types and model names to presets and models. A real one of the same name takes priority.

use crate::llm::ModelInfo;

/// Each built-in agent type, and its preset. `None` means the run's preset.
const AGENT_TYPES: [(&str, Option<&str>); 3] =
    [("general-purpose", None), ("Explore", Some("readonly")), ("Plan", Some("readonly"))];

/// Each Claude tier, and the model to use if the provider lists none of that tier.
const TIERS: [(&str, &str); 3] =
    [("haiku", "deepseek-flash"), ("sonnet", "deepseek-flash"), ("opus", "deepseek-v4-pro")];

const INHERIT: &str = "inherit";

/// The preset for an `agentType` that is not a preset id, or `None` for the run's preset.
pub(super) fn preset(agent_type: &str) -> Option<&str> {
    let alias = AGENT_TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(agent_type));
    alias.map_or(Some(agent_type), |&(_, preset)| preset)
}

/// The model for the name that a script gave, among those that its provider lists.
pub(super) fn model(name: &str, inherited: &str, listed: &[ModelInfo]) -> Result<String, String> {
    let ids = || listed.iter().map(|model| model.id.as_str());
    let refusal = || {
        let ids = ids().chain([INHERIT]).collect::<Vec<_>>().join(", ");
        format!("agent(): the provider lists no model for `{name}`; add one to its `models`, or use {ids}")
    };
    if ids().any(|id| id == name) {
        return Ok(name.to_owned());
    }
    if name.eq_ignore_ascii_case(INHERIT) {
        return Ok(inherited.to_owned());
    }
    if let Some(&(tier, stand_in)) = TIERS.iter().find(|(tier, _)| tier.eq_ignore_ascii_case(name)) {
        let mut preferred = ids().filter(|&id| id == inherited).chain(ids());
        let found = preferred.find(|id| id.contains(tier)).or_else(|| ids().find(|&id| id == stand_in));
        return found.map(str::to_owned).ok_or_else(refusal);
    }
    // Pass other names through, since the list may be out of date. Only a Claude name on DeepSeek is sure to fail.
    let is_deepseek = !listed.is_empty() && ids().all(|id| id.starts_with("deepseek-"));
    if is_deepseek && name.starts_with("claude-") { Err(refusal()) } else { Ok(name.to_owned()) }
}
