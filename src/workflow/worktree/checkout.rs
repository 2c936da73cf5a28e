//! One checkout of the repository.
//!
//! It is laid out as a linked worktree (see `gitrepository-layout`), with its git folder in the run's folder
//! and not in the repository. So children share no lock, and a kill leaves nothing in the repository to prune.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use super::disk::remove_if_present;
use super::git::{Git, fields, path_of};
use super::repository::Repository;
use crate::agent::{Context, Section, Spec};
use crate::base::blocking::off_thread;
use crate::base::os;
use crate::sandbox::{Mode, ProcessLock};

/// In a worktree's root: the session whose work it holds, and on the next line what that child needs to go on.
pub(super) const OWNER: &str = "owner";
/// In a worktree's root: the set-up command that has run there.
pub(super) const SET_UP: &str = "set-up";

/// Longer than the time that a command gets between SIGTERM and SIGKILL.
const EXIT_TIMEOUT: Duration = Duration::from_secs(30);

/// It names no path, so that the requests of one run equal those of the next.
const WORKTREE_PROMPT: &str = "The workspace is your own git worktree of the project. Use relative paths, which start \
    there. You can read with git, but not stage, commit or stash: your changes are committed when you finish.";

pub(in crate::workflow) struct Worktree {
    pub repository: Arc<Repository>,
    /// Holds the checkout and, out of the child's reach, its git folder.
    pub(super) root: PathBuf,
    /// Filters run under this, so it cannot write the repository's refs, config, hooks or index.
    pub git: Git,
}

/// What `git status` found. The paths start at the top of the checkout.
#[derive(Default)]
pub(super) struct Status {
    pub has_changes: bool,
    pub nested_repositories: Vec<PathBuf>,
    pub ignored: Vec<PathBuf>,
}

impl Status {
    /// Reads `git status --porcelain -z --no-renames`.
    pub(super) fn parse(printed: &[u8]) -> Self {
        let mut status = Self::default();
        for (state, path) in fields(printed).filter_map(|entry| entry.split_at_checked(3)) {
            status.has_changes |= state != b"!! ";
            match state {
                b"!! " => status.ignored.push(path_of(path)),
                b"?? " if path.ends_with(b"/") => status.nested_repositories.push(path_of(path)),
                _ => {}
            }
        }
        status
    }
}

impl Worktree {
    pub(super) fn at(repository: Arc<Repository>, root: PathBuf) -> Self {
        let git = repository.git.at(&root.join("git"), &root.join("tree"));
        let git = git.writing(repository.stores().chain([root.join("git")]));
        Self { git: git.holding(ProcessLock(root.join("lock"))), repository, root }
    }

    /// The top of the checkout.
    pub(in crate::workflow) fn top(&self) -> PathBuf {
        self.root.join("tree")
    }

    pub(in crate::workflow) fn workspace(&self) -> PathBuf {
        self.top().components().chain(self.repository.prefix.components()).collect()
    }

    fn lock(&self) -> ProcessLock {
        ProcessLock(self.root.join("lock"))
    }

    /// `spec`, and so its descendants too, with this worktree as the workspace.
    pub(in crate::workflow) fn host(&self, mut spec: Spec) -> Spec {
        let lock = self.lock();
        spec.cwd = self.workspace();
        spec.inheritance.installers.push(Arc::new(move |scope| {
            scope.add(lock.clone());
            scope.add(Context(Section::new("harness:workspace", 0.0, WORKTREE_PROMPT)));
        }));
        spec
    }

    /// Like [`host`](Self::host), and it can write nowhere else.
    pub(in crate::workflow) fn confine(&self, spec: Spec) -> Spec {
        let mut spec = self.host(spec);
        spec.permissions.sandbox = spec.permissions.sandbox.min(Mode::WorkspaceWrite);
        spec.inheritance.max_sandbox_mode = Some(Mode::WorkspaceWrite);
        spec
    }

    /// Waits for the commands that are being stopped, which could otherwise write into the next change.
    pub(in crate::workflow) async fn wait_for_commands(&self) -> io::Result<()> {
        if self.lock().wait_until_free(EXIT_TIMEOUT).await {
            return Ok(());
        }
        Err(io::Error::other(format!("a command is still running in {}", self.top().display())))
    }

    /// Puts `HEAD` at `commit`, creating the worktree if need be, and leaves the files alone.
    pub(in crate::workflow) async fn set_head(&self, commit: &str) -> io::Result<()> {
        let git_dir = self.root.join("git");
        if !git_dir.join("commondir").exists() {
            // Git looks for a `HEAD` file with either kind of ref storage, and for `reftable` with the newer.
            fs::create_dir_all(git_dir.join("reftable"))?;
            fs::create_dir_all(self.top())?;
            fs::write(git_dir.join("HEAD"), commit)?;
            fs::write(git_dir.join("commondir"), os::path_bytes(&self.repository.common))?;
        }
        self.git.run(&["update-ref", "--no-deref", "HEAD", commit]).await.map(drop)
    }

    /// Makes the files those of `tree`, apart from ignored ones.
    pub(in crate::workflow) async fn set_files(&self, tree: &str) -> io::Result<()> {
        self.wait_for_commands().await?;
        let (git_dir, link) = (self.root.join("git"), self.top().join(".git"));
        let is_new = !git_dir.join("index").exists();
        // A git that was killed leaves its lock, and a child may have replaced the link.
        remove_if_present(&git_dir.join("index.lock"))?;
        remove_if_present(&link)?;
        fs::write(link, [b"gitdir: ", &*os::path_bytes(&git_dir)].concat())?;
        self.git.run(&["read-tree", "--reset", "-u", tree]).await?;
        if !is_new {
            self.git.run(&["clean", "-ffdq"]).await?;
        }
        // The commit may lack the workspace's folder, or hold a link in its place.
        let workspace = self.workspace();
        if workspace.ancestors().any(Path::is_symlink) {
            return Err(io::Error::other("the commit has a symbolic link where the workspace is"));
        }
        fs::create_dir_all(workspace)
    }

    pub(super) async fn status(&self, with_ignored: bool) -> io::Result<Status> {
        let ignored = if with_ignored { "--ignored=matching" } else { "--ignored=no" };
        let args =
            ["status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=all", ignored];
        Ok(Status::parse(&self.git.run(&args).await?))
    }

    pub(super) async fn remove(&self) -> io::Result<()> {
        self.wait_for_commands().await?;
        let root = self.root.clone();
        off_thread(move || remove_worktree(&root)).await
    }
}

/// The order is for a kill. No child must go on in half a checkout, nothing must count on half a set-up, and files that
/// stay need the index, or a reset would not clean them.
pub(in crate::workflow) fn remove_worktree(root: &Path) -> io::Result<()> {
    if root.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        [OWNER, SET_UP, "tree"].iter().try_for_each(|name| remove_if_present(&root.join(name)))?;
    }
    remove_if_present(root)
}
