//! The file list that a run gets as `args.files`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;

use crate::base::{Problem, Warnings};

/// The files that match any of `patterns`, sorted, without those that ignore files exclude.
pub(crate) fn matching_files(
    cwd: &Path,
    patterns: &[String],
    warnings: &Warnings,
) -> Result<Vec<String>, Problem> {
    let mut files = BTreeSet::new();
    for pattern in patterns {
        let found = matching(cwd, pattern.trim_start_matches("./"), warnings)?;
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

fn matching(cwd: &Path, pattern: &str, warnings: &Warnings) -> Result<Vec<PathBuf>, Problem> {
    // An existing file such as `[id].tsx` is taken literally, not as a glob.
    if cwd.join(pattern).is_file() {
        return Ok(vec![pattern.into()]);
    }
    let pattern = if cwd.join(pattern).is_dir() { Path::new(pattern).join("**") } else { pattern.into() };
    let is_literal = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
    let base: PathBuf = pattern.iter().take_while(is_literal).collect();
    let rest = pattern.strip_prefix(&base).unwrap_or(&pattern).to_string_lossy();
    let glob = GlobBuilder::new(&rest).literal_separator(true).build();
    let glob = glob
        .map_err(|error| Problem::new(format!("--files '{}': {}", pattern.display(), error.kind())))?
        .compile_matcher();

    let root = cwd.join(&base);
    let names_hidden = rest.split('/').any(|part| part.starts_with('.'));
    let mut found = Vec::new();
    for entry in
        WalkBuilder::new(&root).require_git(false).hidden(!names_hidden).build().filter(|_| root.is_dir())
    {
        match entry {
            Ok(entry) => {
                let below = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                found.extend((glob.is_match(below) && entry.path().is_file()).then(|| base.join(below)));
            }
            Err(error) => warnings.warn(format_args!("--files: {error}")),
        }
    }
    Ok(found)
}
