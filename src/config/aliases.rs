//! Spellings that dsh has changed between releases. Both are accepted, and mean the same.

const ROW_IDS: &[(&str, &str)] = &[("workflow-worker-thread", "workflow-ptc")];

const ROW_NAMES: &[(&str, &str)] = &[
    ("@deepseek-ai/cordis-plugin-group", "cordis:group"),
    ("@deepseek-ai/dsh-llm-deepseek-api-key", "@deepseek-ai/dsh-llm-deepseek"),
    ("@deepseek-ai/dsh-workflow-worker-thread", "@deepseek-ai/dsh-workflow-ptc"),
];

fn current<'a>(table: &[(&str, &'static str)], spelling: &'a str) -> &'a str {
    table.iter().find(|(other, _)| *other == spelling).map_or(spelling, |(_, ours)| ours)
}

pub(crate) fn current_id(id: &str) -> &str {
    current(ROW_IDS, id)
}

pub(crate) fn current_name(name: &str) -> &str {
    current(ROW_NAMES, name)
}
