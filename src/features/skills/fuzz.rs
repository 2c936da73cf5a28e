//! The fuzz check for a skill's file.

use std::path::Path;

use super::parse::parse;

/// Checks that a skill has a name and a description, or else that the error names its place.
pub(crate) fn skill(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    parse(Path::new("input"), &text, "project", 0)
        .inspect(|loaded| assert!(!loaded.skill.name.is_empty() && !loaded.skill.description.is_empty()))
        .inspect_err(|problem| assert!(problem.to_string().starts_with("input:"), "{problem}"))
        .is_ok()
}
