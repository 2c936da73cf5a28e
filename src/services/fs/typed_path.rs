//! Paths as a model or a person types them, with a shell's habits.

use std::path::{Path, PathBuf};

use crate::base::expand_tilde;

/// The absolute path for `typed`, where a leading `~` is the home folder.
///
/// Any other start that a shell would expand is refused, unless a folder has that very name: writing there would
/// create one.
pub(crate) fn absolute_path(typed: &str, cwd: &Path) -> Result<PathBuf, String> {
    let path = expand_tilde(Path::new(typed));
    if path.starts_with("~") {
        return Err("there is no home folder for ~ to stand for; give the full path".to_owned());
    }
    match typed.split_once('/').filter(|_| path.is_relative()) {
        Some((first, _)) if is_expanded_by_shell(first) && !cwd.join(first).exists() => Err(format!(
            "{first} is not expanded here; give the full path, or ./{first} for a folder of that name"
        )),
        _ => Ok(cwd.join(path)),
    }
}

/// Whether `name` is like `~user`, `$HOME` or `${HOME}`.
fn is_expanded_by_shell(name: &str) -> bool {
    let variable = name.strip_prefix('$');
    name.starts_with('~') || variable.is_some_and(|rest| rest.starts_with(|c| matches!(c, 'A'..='Z' | '{')))
}

/// Splits a glob into its leading components that have no wildcard, and the rest.
pub(crate) fn split_glob(pattern: &Path) -> (PathBuf, String) {
    let base: PathBuf =
        pattern.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '[', '{'])).collect();
    let rest = pattern.strip_prefix(&base).unwrap_or(pattern).to_string_lossy().into_owned();
    (base, rest)
}
