//! The file list that a run gets as `args.files`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;
use ignore::{DirEntry, WalkState};
use parking_lot::Mutex;

use crate::base::{Problem, Warnings, expand_tilde};
use crate::services::fs::{Skip, Unreadable, Walk, split_glob};

/// The files that match any of `patterns`, sorted, without those that git ignores.
pub(crate) fn matching_files(
    cwd: &Path,
    patterns: &[String],
    warnings: &Warnings,
) -> Result<Vec<String>, Problem> {
    let mut files = BTreeSet::new();
    for pattern in patterns {
        let expanded = expand_tilde(Path::new(pattern));
        let found = matching(cwd, expanded.strip_prefix(".").unwrap_or(&expanded), warnings)?;
        if found.is_empty() {
            let problem = Problem::new(format!("no file matches --files '{pattern}'"));
            return Err(problem.fix("patterns start at the current folder, `**/` matches any depth, and ignored files are left out"));
        }
        for file in found {
            match file.into_os_string().into_string() {
                Ok(file) => drop(files.insert(file)),
                Err(name) => warnings.warn(format_args!(
                    "{} is left out: a model cannot be given a name that is not UTF-8",
                    name.display()
                )),
            }
        }
    }
    Ok(files.into_iter().collect())
}

fn matching(cwd: &Path, pattern: &Path, warnings: &Warnings) -> Result<Vec<PathBuf>, Problem> {
    // An existing file such as `[id].tsx` is taken literally, not as a glob.
    if cwd.join(pattern).is_file() {
        return Ok(vec![pattern.into()]);
    }
    let pattern = if cwd.join(pattern).is_dir() { pattern.join("**") } else { pattern.into() };
    let (base, rest) = split_glob(&pattern);
    let glob = GlobBuilder::new(&rest).literal_separator(true).build();
    let glob = glob
        .map_err(|error| Problem::new(format!("--files '{}': {}", pattern.display(), error.kind())))?
        .compile_matcher();

    let (root, unreadable) = (cwd.join(&base), Arc::<Unreadable>::default());
    let names_hidden = rest.split('/').any(|part| part.starts_with('.'));
    let skip = if names_hidden { Skip::Ignored } else { Skip::IgnoredAndHidden };
    let found = Mutex::new(Vec::new());
    match root.canonicalize() {
        Ok(root) => Walk { root: &root, workspace: cwd, skip, unreadable: &unreadable }.run(|| {
            |entry: &DirEntry| {
                let below = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                if entry.depth() > 0 && glob.is_match(below) && entry.path().is_file() {
                    found.lock().push(base.join(below));
                }
                WalkState::Continue
            }
        }),
        Err(error) => unreadable.add(&root, &error),
    }
    unreadable.check_machine_limit().map_err(|limit| Problem::new(limit.message))?;
    for line in unreadable.list(cwd) {
        warnings.warn(format_args!("--files cannot read {line}"));
    }
    Ok(found.into_inner())
}
