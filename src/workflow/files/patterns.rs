//! `--files`: globs that select files, and `!` globs that leave some out.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkState};
use parking_lot::Mutex;

use super::FileSet;
use crate::base::{Environment, Problem, expand_tilde, os};
use crate::services::fs::{Skip, Unreadable, Walk, split_glob};

const SYNTAX: &str =
    "patterns start at the current folder, `**/` matches any depth, and ignored files are left out";

pub(crate) struct Patterns<'a> {
    env: &'a Environment,
    included: Vec<&'a str>,
    excluded: Vec<&'a str>,
}

impl<'a> Patterns<'a> {
    pub(crate) fn new(env: &'a Environment, given: &'a [String]) -> Result<Self, Problem> {
        let mut patterns = Self { env, included: Vec::new(), excluded: Vec::new() };
        for text in given {
            let (group, pattern) = match text.strip_prefix('!').filter(|_| !env.cwd.join(text).is_file()) {
                Some(pattern) => (&mut patterns.excluded, pattern),
                None => (&mut patterns.included, text.as_str()),
            };
            if pattern.trim().is_empty() {
                return Err(Problem::new(format!("--files '{text}' has an empty pattern"))
                    .fix("check that its variable is set; `--files .` selects every file"));
            }
            group.push(pattern);
        }
        Ok(patterns)
    }

    /// The files that the patterns select, of the `candidates` that other flags have selected if there are any.
    pub(crate) fn select(&self, candidates: Option<FileSet>) -> Result<FileSet, Problem> {
        let (is_filter, warnings) = (candidates.is_some(), &self.env.warnings);
        let mut matched = FileSet::new(&self.env.cwd);
        let everything = (self.included.is_empty() && !is_filter).then_some(".");
        for pattern in self.included.iter().copied().chain(everything) {
            if !self.add_matches(pattern, &mut matched)? {
                let cause = format!("no file matches --files '{pattern}'");
                // A change may have deleted the last file of its kind.
                if !is_filter {
                    return Err(Problem::new(cause).fix(SYNTAX));
                }
                warnings.warn(cause);
            }
        }
        let mut files = match candidates {
            Some(candidates) if self.included.is_empty() => candidates,
            Some(candidates) => matched.intersection(candidates),
            None => matched,
        };
        for pattern in &self.excluded {
            if !self.remove_matches(pattern, &mut files)? && !is_filter {
                warnings.warn(format_args!("--files '!{pattern}' leaves nothing out; {SYNTAX}"));
            }
        }
        Ok(files)
    }

    /// The workspace's own path is taken off, since it may hold characters that mean something in a glob.
    fn relative(&self, pattern: &str) -> PathBuf {
        let path = expand_tilde(Path::new(&*os::with_drive(pattern)));
        os::below(&path, &self.env.cwd).unwrap_or(&path).to_owned()
    }

    /// Returns whether anything matched.
    fn add_matches(&self, pattern: &str, files: &mut FileSet) -> Result<bool, Problem> {
        let (cwd, path) = (&self.env.cwd, self.relative(pattern));
        // An existing name such as `[id].tsx` is taken literally, not as a glob.
        if files.add(&path) {
            return Ok(true);
        }
        let (base, rest) = if cwd.join(&path).is_dir() { (path, "**".to_owned()) } else { split_glob(&path) };
        let glob = compile(pattern, &rest, false)?;

        let (root, unreadable) = (cwd.join(&base), Arc::<Unreadable>::default());
        let names_hidden = rest.split('/').any(|part| part.starts_with('.'));
        let skip = if names_hidden { Skip::Ignored } else { Skip::IgnoredAndHidden };
        let found = Mutex::new(Vec::new());
        match os::canonicalize(&root) {
            Ok(root) => Walk { root: &root, workspace: cwd, skip, unreadable: &unreadable }.run(|| {
                |entry: &DirEntry| {
                    let below = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                    if entry.depth() > 0 && glob.is_match(below) && entry.path().is_file() {
                        let target = entry.path_is_symlink().then(|| os::canonicalize(entry.path()).ok());
                        let real = target.flatten().unwrap_or_else(|| entry.path().to_owned());
                        found.lock().push((base.join(below), real));
                    }
                    WalkState::Continue
                }
            }),
            Err(error) => unreadable.add(&root, &error),
        }
        unreadable.check_machine_limit().map_err(|limit| Problem::new(limit.message))?;
        for line in unreadable.list(cwd) {
            self.env.warnings.warn(format_args!("--files cannot read {line}"));
        }
        let found = found.into_inner();
        let has_matched = !found.is_empty();
        found.into_iter().for_each(|(path, real)| files.add_resolved(&path, real));
        Ok(has_matched)
    }

    /// A pattern that matches a folder leaves out all that is in it. Returns whether anything matched.
    fn remove_matches(&self, pattern: &str, files: &mut FileSet) -> Result<bool, Problem> {
        let (cwd, path) = (&self.env.cwd, self.relative(pattern));
        let is_literal = cwd.join(&path).exists();
        let (base, rest) = match path.parent().zip(path.file_name()) {
            _ if !is_literal => split_glob(&path),
            Some((parent, name)) => (parent.to_owned(), globset::escape(&name.to_string_lossy())),
            None => (path.clone(), "**".to_owned()),
        };
        let (glob, root) = (compile(pattern, &rest, is_literal && os::IGNORES_CASE)?, cwd.join(base));
        let real_root = os::canonicalize(&root).unwrap_or_else(|_| root.clone());
        let matches = |path: &Path, root: &Path| {
            let mut candidates = os::below(path, root).into_iter().flat_map(Path::ancestors);
            candidates.any(|below| !below.as_os_str().is_empty() && glob.is_match(below))
        };
        Ok(files.remove(|name, real| matches(&cwd.join(name), &root) || matches(real, &real_root)))
    }
}

fn compile(pattern: &str, glob: &str, ignores_case: bool) -> Result<GlobMatcher, Problem> {
    match GlobBuilder::new(glob).literal_separator(true).case_insensitive(ignores_case).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(Problem::new(format!("--files '{pattern}': {}", error.kind()))),
    }
}
