//! The ignore patterns that hold in one folder, in git's order of precedence.

use std::iter::successors;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::Gitignore;

use super::Unreadable;
use super::repository::{Repository, patterns};

pub(super) struct Rules {
    folder: PathBuf,
    own: Gitignore,
    /// `None` at the top of a repository.
    parent: Option<Arc<Rules>>,
    repository: Option<Arc<Repository>>,
    /// The folder itself is ignored, and is entered only for the tracked files in it.
    is_ignored: bool,
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

impl Rules {
    /// The rules where a walk starts. That folder was asked for by name, so it does not count as ignored.
    pub(super) fn at_root(root: &Path, workspace: &Path, unreadable: &Unreadable) -> Arc<Self> {
        let top = root.ancestors().find(|folder| is_repository(folder));
        let top = top.unwrap_or(if root.starts_with(workspace) { workspace } else { root });
        let above: Vec<_> = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
        let parent = above
            .into_iter()
            .rfold(None, |parent, folder| Some(Self::new(folder, parent, false, unreadable)));
        Self::new(root, parent, false, unreadable)
    }

    pub(super) fn new(
        folder: &Path,
        parent: Option<Arc<Self>>,
        is_ignored: bool,
        unreadable: &Unreadable,
    ) -> Arc<Self> {
        let (repository, parent, is_ignored) = match is_repository(folder) {
            true => (Some(Arc::new(Repository::open(folder, unreadable))), None, false),
            false => (parent.as_ref().and_then(|parent| parent.repository.clone()), parent, is_ignored),
        };
        let file = folder.join(".gitignore");
        // Git does not follow a link here.
        let own = match file.symlink_metadata().is_ok_and(|found| !found.is_symlink() && !found.is_dir()) {
            true => patterns(
                &[file],
                repository.as_ref().is_some_and(|repository| repository.ignores_case),
                unreadable,
            ),
            false => Gitignore::empty(),
        };
        Arc::new(Self { folder: folder.to_owned(), own, parent, repository, is_ignored })
    }

    /// What the patterns say of `path`, an entry of this folder.
    pub(super) fn matched(&self, path: &Path, is_folder: bool) -> Match<()> {
        if self.is_ignored {
            return Match::Ignore(());
        }
        successors(Some(self), |rules| rules.parent.as_deref())
            .map(|rules| (&rules.folder, &rules.own))
            .chain(self.repository.iter().map(|repository| (&repository.top, &repository.excludes)))
            .filter(|(_, patterns)| !patterns.is_empty())
            .map(|(base, patterns)| {
                patterns.matched(path.strip_prefix(base).unwrap_or(path), is_folder).map(drop)
            })
            .find(|matched| !matched.is_none())
            .unwrap_or(Match::None)
    }

    /// Whether git tracks `path`, or anything below it.
    pub(super) fn tracks(&self, path: &Path, unreadable: &Unreadable) -> bool {
        self.repository.as_ref().is_some_and(|repository| repository.tracks(path, unreadable))
    }
}
