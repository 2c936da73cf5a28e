//! The one walk over a folder, for the search tools and `--files`. It can leave out what git ignores.
//!
//! Git's files are read here and git is not run: it may be missing, and a repository's settings can make it run programs.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod git_config;
mod git_index;
mod repository;
mod rules;
mod unreadable;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::DashMap;
use ignore::{DirEntry, WalkBuilder, WalkState};
use rules::Rules;
pub(crate) use unreadable::Unreadable;

const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".svn", ".jj"];

/// What a walk leaves out, besides the folders of version control. Its root is never left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Skip {
    Nothing,
    Ignored,
    /// A name that starts with a dot is hidden, unless a `!` pattern matches it.
    IgnoredAndHidden,
}

pub(crate) struct Walk<'a> {
    /// Both paths have their links resolved.
    pub root: &'a Path,
    /// Outside a repository, no `.gitignore` above this folder counts.
    pub workspace: &'a Path,
    pub skip: Skip,
    pub unreadable: &'a Arc<Unreadable>,
}

impl Walk<'_> {
    /// Visits each entry in parallel, calling `visitor` to make one callback per thread. Links are not followed.
    pub(crate) fn run<V: FnMut(&DirEntry) -> WalkState + Send>(&self, visitor: impl Fn() -> V) {
        let (skip, unreadable) = (self.skip, self.unreadable.clone());
        let folders = DashMap::<PathBuf, Arc<Rules>>::new();
        if skip != Skip::Nothing && self.root.is_dir() {
            folders.insert(self.root.to_owned(), Rules::at_root(self.root, self.workspace, &unreadable));
        }
        let is_wanted = move |entry: &DirEntry| {
            let (path, name) = (entry.path(), entry.file_name());
            if VERSION_CONTROL.iter().any(|folder| name == *folder) {
                return false;
            }
            let rules = path.parent().and_then(|parent| folders.get(parent).map(|rules| Arc::clone(&rules)));
            let Some(rules) = rules else { return true };
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let matched = rules.matched(path, is_folder);
            let is_hidden = name.as_encoded_bytes().starts_with(b".") && !matched.is_whitelist();
            if (is_hidden && skip == Skip::IgnoredAndHidden)
                || (matched.is_ignore() && !rules.tracks(path, &unreadable))
            {
                return false;
            }
            if is_folder {
                let inner = Rules::new(path, Some(rules), matched.is_ignore(), &unreadable);
                folders.insert(path.to_owned(), inner);
            }
            true
        };
        WalkBuilder::new(self.root).standard_filters(false).filter_entry(is_wanted).build_parallel().run(
            || {
                let mut visit = visitor();
                Box::new(move |entry| match entry {
                    Ok(entry) => visit(&entry),
                    Err(error) => {
                        self.unreadable.add_walk_error(self.root, &error);
                        WalkState::Continue
                    }
                })
            },
        );
    }
}
