//! The user's repository, which gains objects and refs and is otherwise only read.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::Mutex;

use super::git::{Git, fields, path_of};
use crate::base::{Environment, os};
use crate::sandbox::ProcessLock;

/// A `git update-ref` that is stopped may leave a lock file, or log a move that it never made. So it gets this long.
const REF_UPDATE_TIME: Duration = Duration::from_secs(10);

pub(in crate::workflow) struct Repository {
    /// Reads the user's checkout.
    pub git: Git,
    /// The top folder of that checkout.
    pub top: PathBuf,
    /// The git folder that all of its worktrees share.
    pub common: PathBuf,
    /// The path from the top of the checkout to the workspace.
    pub prefix: PathBuf,
    /// Git fails rather than waits when two processes write refs at once.
    ref_writer: Mutex<()>,
    refs_lock: ProcessLock,
}

impl Repository {
    /// `feature` is what needs the repository, for messages.
    pub(in crate::workflow) async fn around(
        cwd: &Path,
        env: &Environment,
        feature: &str,
    ) -> Result<Self, String> {
        let repository = Self::find(cwd, env).await.map_err(|error| {
            format!("{feature} needs git, and a git checkout around {} ({error})", cwd.display())
        })?;
        let head = repository.head().await;
        head.map_err(|error| format!("{feature} starts from HEAD, so make a commit first ({error})"))?;
        Ok(repository)
    }

    pub(in crate::workflow) async fn find(cwd: &Path, env: &Environment) -> io::Result<Self> {
        let git = Git::searching_from(cwd, env);
        let (top, own, common) = tokio::try_join!(
            git.path("--show-toplevel"),
            git.path("--git-dir"),
            git.path("--git-common-dir")
        )?;
        let cwd = os::canonicalize(cwd)?;
        let prefix = os::below(&cwd, &top)
            .ok_or_else(|| io::Error::other("the folder is outside the work tree"))?
            .to_owned();
        let git = git.at(&own, &top).with_identity().await?;
        // The last git of a qdsh that was killed may still move a branch. One that holds the lock longer is another's.
        let refs_lock = ProcessLock(env.home.refs_lock());
        refs_lock.wait_until_free(2 * REF_UPDATE_TIME).await;
        Ok(Self { git, top, common, prefix, ref_writer: Mutex::default(), refs_lock })
    }

    pub(in crate::workflow) async fn head(&self) -> io::Result<String> {
        self.git.text(&["rev-parse", "--verify", "HEAD^{commit}"]).await
    }

    /// The commit that a ref names, if the ref exists.
    pub(in crate::workflow) async fn resolve(&self, reference: &str) -> io::Result<Option<String>> {
        let printed = self.git.ask(&["rev-parse", "--quiet", "--verify", reference], None).await?;
        Ok((!printed.said_no).then(|| String::from_utf8_lossy(&printed.stdout).into_owned()))
    }

    /// The paths of the submodules in `commit`.
    pub(super) async fn submodules(&self, commit: &str) -> io::Result<Vec<PathBuf>> {
        let listed = self.git.run(&["ls-tree", "-r", "-z", "--full-tree", commit]).await?;
        let links = fields(&listed).filter(|entry| entry.starts_with(b"160000 "));
        Ok(links.filter_map(|entry| Some(path_of(&entry[memchr::memchr(b'\t', entry)? + 1..]))).collect())
    }

    /// Where git and Git LFS keep contents. A link is left out, since a child may have aimed it anywhere.
    pub(super) fn stores(&self) -> impl Iterator<Item = PathBuf> {
        let stores = ["objects", "lfs"].map(|name| self.common.join(name));
        stores.into_iter().filter(|store| !store.is_symlink())
    }

    /// Runs `git update-ref` with these arguments.
    pub(in crate::workflow) async fn update_ref(&self, args: &[&str], input: &str) -> io::Result<()> {
        let _alone = self.ref_writer.lock().await;
        let git = self.git.at(&self.common, &self.common).writing([]);
        let git = git.holding(self.refs_lock.clone()).finishing_within(REF_UPDATE_TIME);
        git.feed(&[&["update-ref", "--no-deref"], args].concat(), input.as_bytes()).await.map(drop)
    }

    /// Keeps a commit that is on no branch from garbage collection.
    pub(in crate::workflow) async fn keep(&self, run: &str, commit: &str) -> io::Result<()> {
        self.update_ref(&[&format!("refs/qdsh/{run}/{commit}"), commit], "").await
    }

    /// Undoes [`keep`](Self::keep).
    pub(in crate::workflow) async fn release(&self, run: &str, commits: &[String]) -> io::Result<()> {
        let lines: String =
            commits.iter().map(|commit| format!("delete refs/qdsh/{run}/{commit}\n")).collect();
        self.update_ref(&["--stdin"], &lines).await
    }

    /// The commits that are kept for a run.
    pub(in crate::workflow) async fn kept(&self, run: &str) -> io::Result<Vec<String>> {
        let args = ["for-each-ref", "--format=%(refname:lstrip=3)", &format!("refs/qdsh/{run}/")];
        Ok(self.git.text(&args).await?.lines().map(str::to_owned).collect())
    }

    /// A name for a new branch: `stem`, with a number if that is taken.
    pub(in crate::workflow) async fn unused_branch(&self, stem: &str) -> io::Result<String> {
        let (mut name, mut number) = (stem.to_owned(), 1);
        while self.resolve(&format!("refs/heads/{name}")).await?.is_some() {
            number += 1;
            name = format!("{stem}.{number}");
        }
        Ok(name)
    }

    /// Fails rather than move a branch that exists.
    pub(in crate::workflow) async fn add_branch(&self, name: &str, commit: &str) -> io::Result<()> {
        self.update_ref(&[&format!("refs/heads/{name}"), commit, ""], "").await
    }
}
