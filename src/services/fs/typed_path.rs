//! Paths as a model or a person types them, with a shell's habits.

use std::path::{Path, PathBuf, is_separator};

use crate::base::{Home, expand_tilde, os};

/// Expands a leading `~` or `$DSH_HOME`, which is how a workflow's children are shown those folders.
pub(crate) fn expand_homes(typed: &str, home: &Home) -> PathBuf {
    match Path::new(typed).strip_prefix("$DSH_HOME") {
        Ok(rest) => home.root().join(rest),
        Err(_) => expand_tilde(Path::new(&*os::with_drive(typed))),
    }
}

/// The absolute path for `typed`, after [`expand_homes`].
///
/// Any other start that a shell would expand is refused, unless a folder has that very name: writing there would
/// create one.
pub(crate) fn absolute_path(typed: &str, cwd: &Path, home: &Home) -> Result<PathBuf, String> {
    // Before the names are checked, since PowerShell's `$env:NAME` has a colon.
    if let Some((first, _)) = typed.split_once(is_separator).filter(|(first, _)| is_windows_variable(first)) {
        return Err(format!("{first} is not expanded here; give the full path"));
    }
    os::typed(typed)?;
    let path = expand_homes(typed, home);
    if path.starts_with("~") {
        return Err("there is no home folder for ~ to stand for; give the full path".to_owned());
    }
    match typed.split_once(is_separator).filter(|_| path.is_relative()) {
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

/// Whether `name` is like `%TEMP%` or `$env:TEMP`.
fn is_windows_variable(name: &str) -> bool {
    os::WINDOWS
        && (name.starts_with("$env:") || (name.len() > 2 && name.starts_with('%') && name.ends_with('%')))
}

/// Splits a glob into its leading components that have no wildcard, and the rest.
pub(crate) fn split_glob(pattern: &Path) -> (PathBuf, String) {
    let base: PathBuf =
        pattern.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '[', '{'])).collect();
    let rest = os::slashed(pattern.strip_prefix(&base).unwrap_or(pattern)).into_owned();
    (base, rest)
}
