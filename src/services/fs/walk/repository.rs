//! What a git repository says about ignoring, apart from its `.gitignore` files.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git_config::{GitConfig, xdg_file};
use super::{Unreadable, git_index};
use crate::base::{expand_tilde, os};

pub(super) struct Repository {
    pub top: PathBuf,
    /// The user's excludes file, then `info/exclude`.
    pub excludes: Gitignore,
    pub ignores_case: bool,
    git_dir: PathBuf,
    hash_bytes: usize,
    /// Sorted. The index is read only once a pattern matches something.
    tracked: OnceLock<Vec<Vec<u8>>>,
}

impl Repository {
    pub(super) fn open(top: &Path, unreadable: &Unreadable) -> Self {
        let mut git_dir = top.join(".git");
        // A linked worktree or a submodule has a file that names the folder.
        if git_dir.is_file()
            && let Some(named) = unreadable.read_text(&git_dir).strip_prefix("gitdir:")
        {
            git_dir = top.join(named.trim());
        }
        let common_dir = git_dir.join(unreadable.read_text(&git_dir.join("commondir")).trim());
        let config = GitConfig::read(&git_dir, &common_dir, unreadable);
        let user_excludes = match config.get("core.excludesfile") {
            Some("") => None,
            Some(named) => Some(top.join(expand_tilde(Path::new(named)))),
            None => xdg_file("ignore"),
        };
        let files: Vec<_> = user_excludes.into_iter().chain([common_dir.join("info/exclude")]).collect();
        let ignores_case = config.is_true("core.ignorecase");
        Self {
            top: top.to_owned(),
            excludes: patterns(&files, ignores_case, unreadable),
            ignores_case,
            git_dir,
            hash_bytes: if config.get("extensions.objectformat") == Some("sha256") { 32 } else { 20 },
            tracked: OnceLock::new(),
        }
    }

    /// Whether `path`, or anything below it, is in the index.
    pub(super) fn tracks(&self, path: &Path, unreadable: &Unreadable) -> bool {
        let tracked =
            self.tracked.get_or_init(|| git_index::tracked(&self.git_dir, self.hash_bytes, unreadable));
        let name = &*os::path_bytes(path.strip_prefix(&self.top).unwrap_or(path));
        let first_from =
            |start: &[u8]| tracked.get(tracked.partition_point(|entry| entry.as_slice() < start));
        let folder = [name, b"/"].concat();
        first_from(name).is_some_and(|entry| entry == name)
            || first_from(&folder).is_some_and(|entry| entry.starts_with(&folder))
    }
}

/// The patterns in `files`, for relative paths. Later ones win.
pub(super) fn patterns(files: &[PathBuf], ignores_case: bool, unreadable: &Unreadable) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    // This cannot fail.
    let _ = builder.case_insensitive(ignores_case);
    for file in files {
        for line in unreadable.read_text(file).lines() {
            // As in git, a malformed pattern matches nothing.
            let _ = builder.add_line(None, &with_literal_braces(line));
        }
    }
    builder.build().unwrap_or_else(|error| {
        files.iter().for_each(|file| unreadable.add_walk_error(file, &error));
        Gitignore::empty()
    })
}

/// The matcher would read `{a,b}` as a choice, and git does not.
fn with_literal_braces(line: &str) -> String {
    let (mut escaped, mut follows_backslash) = (String::new(), false);
    for character in line.chars() {
        if matches!(character, '{' | '}') && !follows_backslash {
            escaped.push('\\');
        }
        follows_backslash = character == '\\' && !follows_backslash;
        escaped.push(character);
    }
    escaped
}
