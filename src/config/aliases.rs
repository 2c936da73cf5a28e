//! Spellings that dsh has changed between releases. Both are accepted, and mean the same.

const ROW_IDS: &[(&str, &str)] = &[
    ("code-runtime", "ptc-runtime"),
    ("agent-preset-registry", "agent-presets"),
    ("subagent-model-selection", "subagent-model-selection-settings"),
    ("workflow-worker-thread", "workflow-ptc"),
];

const ROW_NAMES: &[(&str, &str)] = &[
    ("@deepseek-ai/dsh-code-runtime-worker-thread", "@deepseek-ai/dsh-ptc-runtime-node"),
    ("@deepseek-ai/cordis-plugin-group", "cordis:group"),
    ("@deepseek-ai/cordis-plugin-include", "cordis:include"),
    ("@deepseek-ai/dsh-agent-preset-registry", "@deepseek-ai/dsh-agent-presets"),
    // In dsh these three are unconfined. Here only the permission preset decides that.
    ("@deepseek-ai/dsh-bash-local", "@deepseek-ai/dsh-bash-sandbox"),
    ("@deepseek-ai/dsh-pwsh-local", "@deepseek-ai/dsh-pwsh-sandbox"),
    ("@deepseek-ai/dsh-fs-local", "@deepseek-ai/dsh-fs-sandbox"),
    ("@deepseek-ai/dsh-llm-deepseek-api-key", "@deepseek-ai/dsh-llm-deepseek"),
    ("@deepseek-ai/dsh-workflow-worker-thread", "@deepseek-ai/dsh-workflow-ptc"),
];

const PRESETS: &[(&str, &str)] = &[("code", "ptc")];

fn current<'a>(table: &[(&str, &'static str)], spelling: &'a str) -> &'a str {
    table.iter().find(|(other, _)| *other == spelling).map_or(spelling, |(_, ours)| ours)
}

pub(crate) fn current_id(id: &str) -> &str {
    current(ROW_IDS, id)
}

pub(crate) fn current_name(name: &str) -> &str {
    current(ROW_NAMES, name)
}

pub(crate) fn current_preset(id: &str) -> &str {
    current(PRESETS, id)
}
