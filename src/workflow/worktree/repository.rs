//! The user's repository. qdsh only adds objects and new branches to it.

use std::io;
use std::path::{Path, PathBuf};

use super::git::Git;
use crate::base::Environment;

pub(in crate::workflow) struct Repository {
    /// Reads the user's checkout.
    pub(super) git: Git,
    /// The git folder that all of its worktrees share.
    pub(super) common: PathBuf,
    /// The path from the top of the checkout to the workspace.
    pub(super) prefix: PathBuf,
}

impl Repository {
    pub(in crate::workflow) async fn around(cwd: &Path, env: &Environment) -> Result<Self, String> {
        let repository = Self::find(cwd, env).await.map_err(|error| {
            let place = cwd.display();
            format!("agent(): isolation: 'worktree' needs git, and a git checkout around {place} ({error})")
        })?;
        repository.head().await?;
        Ok(repository)
    }

    async fn find(cwd: &Path, env: &Environment) -> io::Result<Self> {
        let git = Git::searching_from(cwd, env);
        let (top, own, common) = tokio::try_join!(
            git.path("--show-toplevel"),
            git.path("--git-dir"),
            git.path("--git-common-dir")
        )?;
        let prefix = cwd.canonicalize()?.strip_prefix(&top).map_err(io::Error::other)?.to_owned();
        Ok(Self { git: git.at(&own, &top), common, prefix })
    }

    /// The commit for a child to start from: the one recorded by an earlier attempt, or else `HEAD`.
    pub(in crate::workflow) async fn base(&self, recorded: Option<String>) -> Result<String, String> {
        match recorded {
            Some(base) => Ok(base),
            None => self.head().await,
        }
    }

    async fn head(&self) -> Result<String, String> {
        self.git.text(&["rev-parse", "--verify", "HEAD^{commit}"]).await.map_err(|error| {
            format!("agent(): isolation: 'worktree' starts from HEAD, so make a commit first ({error})")
        })
    }

    /// The object stores of git and Git LFS. A symbolic link is skipped, since a child could point it anywhere.
    pub(super) fn stores(&self) -> impl Iterator<Item = PathBuf> {
        let stores = ["objects", "lfs"].map(|name| self.common.join(name));
        stores.into_iter().filter(|store| !store.is_symlink())
    }

    /// Creates a branch and never moves an existing one: a name that is taken gets a numeric suffix.
    pub(super) async fn add_branch(&self, stem: &str, commit: &str) -> io::Result<String> {
        let git = self.git.at(&self.common, &self.common).writing([]);
        let (mut name, mut number) = (stem.to_owned(), 1);
        loop {
            let reference = format!("refs/heads/{name}");
            let Err(error) = git.run(&["update-ref", "--no-deref", &reference, commit, ""]).await else {
                return Ok(name);
            };
            git.run(&["show-ref", "--verify", &reference]).await.map_err(|_| error)?;
            number += 1;
            name = format!("{stem}.{number}");
        }
    }
}
