//! Recognises a bundle that is a whole front end by its patch, so that none of its code has to run.

use serde_json::Value;

use crate::config::{Kind, Node, current_name};

/// The rows that run dsh's apps.
const APP_ROWS: [&str; 4] = ["acp", "headless-runner", "sdk-jsonrpc-server", "web-startup"];
/// Words in the ids and names of the rows that limit what an agent may do.
const PERMISSION_WORDS: [&str; 4] = ["approval", "permission", "policy", "sandbox"];

pub(super) struct FrontEnd {
    /// Agents may be able to do more without the bundle than with it.
    pub may_restrict: bool,
}

/// A front end brings a plugin, and either turns off one of dsh's apps or does what they do: it takes the tools away
/// from the host, and adds the row that gives each agent a preset.
pub(super) fn recognise(package: &str, entries: &[&Node]) -> Option<FrontEnd> {
    let lists = entries.iter().filter_map(|entry| entry.get("insert")?.list("`insert`").ok());
    let inserted: Vec<&Node> = lists.flatten().collect();
    let names = || inserted.iter().filter_map(|row| text(row, "name"));
    let disables = |id: &str| {
        let flags = entries.iter().filter(|entry| text(entry, "id") == Some(id));
        flags
            .filter_map(|entry| entry.get("disabled"))
            .any(|flag| matches!(flag.kind, Kind::Scalar(Value::Bool(true))))
    };
    let has_plugin = names().any(|name| {
        name.starts_with(package) || !(name.starts_with("@deepseek-ai/") || name.starts_with("cordis:"))
    });
    let presets = inserted
        .iter()
        .find(|row| text(row, "name").map(current_name) == Some("@deepseek-ai/dsh-agent-presets"))
        .filter(|_| disables("tool-bash") && disables("tool-fs"));
    if !has_plugin || (presets.is_none() && !APP_ROWS.into_iter().any(disables)) {
        return None;
    }
    let default = presets.and_then(|row| text(row.get("config")?, "default"));
    let mut touched = entries.iter().filter_map(|entry| text(entry, "id")).chain(names());
    let sets_permissions = touched.any(|row| PERMISSION_WORDS.iter().any(|word| row.contains(word)));
    Some(FrontEnd { may_restrict: sets_permissions || default != Some("standard") })
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    if let Kind::Scalar(value) = &node.get(key)?.kind { value.as_str() } else { None }
}
