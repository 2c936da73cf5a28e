//! A checkout of its own for an isolated child, and the branch that keeps its changes.
//!
//! It is laid out as a linked worktree (see `gitrepository-layout`), with its git folder in the run's folder
//! and not in the repository. So children share no lock, and a kill leaves nothing in the repository to prune.

mod git;
mod repository;

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use git::Git;
pub(super) use repository::Repository;

use super::call::CallId;
use super::store::Folder;
use crate::agent::{Context, Section, Spec, Variable};
use crate::base::{Code, Failure};
use crate::sandbox::Mode;

const SLUG_CHARS: usize = 40;

/// Mentions no path, so that requests are identical across runs and their replies can be reused.
const WORKTREE_PROMPT: &str = "The workspace is your own git worktree of the project. Use relative paths, which start \
    there. You can read with git, but not stage, commit or stash: your changes are committed when you finish.";

pub(super) struct Worktree {
    repository: Arc<Repository>,
    /// The commit that it starts from.
    pub base: String,
    /// Contains the checkout and, outside the child's workspace, its git folder.
    root: PathBuf,
    branch: String,
    message: String,
    is_writable: bool,
}

/// The child that a worktree is created for.
pub(super) struct WorktreeOwner<'a> {
    pub run: &'a Folder,
    pub call: CallId,
    pub label: &'a str,
    pub session: &'a str,
}

impl Worktree {
    /// Points `spec`, and so the child's descendants too, at a new worktree that is not checked out yet.
    pub(super) fn assign(
        repository: Arc<Repository>,
        base: String,
        WorktreeOwner { run, call, label, session }: WorktreeOwner<'_>,
        spec: &mut Spec,
    ) -> io::Result<Self> {
        fs::create_dir_all(run.worktrees())?;
        let worktree = Self {
            repository,
            base,
            root: run.worktrees().canonicalize()?.join(session),
            branch: format!("qdsh-{}/{}", run.id, branch_name(label, call)),
            message: format!("{}\n\nFrom the qdsh run {}.", label.replace(char::is_control, " "), run.id),
            is_writable: spec.permissions.sandbox != Mode::ReadOnly,
        };
        spec.cwd = worktree.workspace();
        spec.permissions.sandbox = spec.permissions.sandbox.min(Mode::WorkspaceWrite);
        spec.inheritance.max_sandbox_mode = Some(Mode::WorkspaceWrite);
        spec.inheritance.installers.push(Arc::new(|scope| {
            scope.add(Variable { name: "cwd".to_owned(), value: ".".into() });
            scope.add(Context(Section::new("harness:workspace", 0.0, WORKTREE_PROMPT)));
        }));
        Ok(worktree)
    }

    fn git_dir(&self) -> PathBuf {
        self.root.join("git")
    }

    fn tree(&self) -> PathBuf {
        self.root.join("tree")
    }

    fn workspace(&self) -> PathBuf {
        self.tree().components().chain(self.repository.prefix.components()).collect()
    }

    /// This git may run filters, so its sandbox cannot write the repository's refs, config, hooks or index.
    fn git(&self) -> Git {
        let git = self.repository.git.at(&self.git_dir(), &self.tree());
        git.writing(self.repository.stores().chain([self.git_dir()]))
    }

    pub(super) async fn check_out(&self) -> Result<(), Failure> {
        let Err(error) = self.populate().await else { return Ok(()) };
        self.discard().await;
        Err(Failure::new(Code::WorktreeFailed, format!("cannot make its worktree: {error}")))
    }

    async fn populate(&self) -> io::Result<()> {
        let (git_dir, tree, git) = (self.git_dir(), self.tree(), self.git());
        // Git looks for a `HEAD` file with either kind of ref storage, and for `reftable` with the newer.
        fs::create_dir_all(git_dir.join("reftable"))?;
        fs::write(git_dir.join("HEAD"), &self.base)?;
        fs::write(git_dir.join("commondir"), self.repository.common.as_os_str().as_bytes())?;
        fs::create_dir(&tree)?;
        fs::write(tree.join(".git"), [b"gitdir: ", git_dir.as_os_str().as_bytes()].concat())?;
        git.run(&["update-ref", "--no-deref", "HEAD", &self.base]).await?;
        git.run(&["read-tree", "--reset", "-u", &self.base]).await?;

        // The commit may lack the workspace's folder, or hold a link in its place.
        let workspace = self.workspace();
        if workspace.ancestors().any(Path::is_symlink) {
            return Err(io::Error::other("HEAD has a symbolic link where the workspace is"));
        }
        fs::create_dir_all(workspace)
    }

    /// Commits what the child changed, and gives the branch. A worktree with no change is removed.
    pub(super) async fn keep_changes(&self) -> Result<Option<String>, Failure> {
        let branch = self.commit().await.map_err(|error| {
            let place = self.tree();
            Failure::new(
                Code::WorktreeFailed,
                format!("cannot commit its changes, left in {}: {error}", place.display()),
            )
        })?;
        if branch.is_none() {
            self.discard().await;
        }
        Ok(branch)
    }

    async fn commit(&self) -> io::Result<Option<String>> {
        if !self.is_writable {
            return Ok(None);
        }
        let (git, base) = (self.git(), &self.base);
        git.run(&["add", "--all"]).await?;
        let tree = git.text(&["write-tree"]).await?;
        if tree == git.text(&["rev-parse", &format!("{base}^{{tree}}")]).await? {
            return Ok(None);
        }
        let commit =
            git.text(&["commit-tree", "--no-gpg-sign", "-p", base, "-m", &self.message, &tree]).await?;
        self.repository.add_branch(&self.branch, &commit).await.map(Some)
    }

    async fn discard(&self) {
        let root = self.root.clone();
        // Anything that cannot be removed now is deleted later with the run's folder.
        let _ = tokio::task::spawn_blocking(move || remove_all(&root)).await;
    }
}

/// Removes the worktrees of a run. Its branches stay.
pub(super) fn remove_all_of(run: &Folder) -> io::Result<()> {
    let folder = run.worktrees();
    if folder.exists() { remove_all(&folder) } else { Ok(()) }
}

/// Removes a folder even if a child took away the permission to write parts of it.
fn remove_all(folder: &Path) -> io::Result<()> {
    if !folder.is_symlink() && folder.is_dir() {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(folder)? {
            remove_all(&entry?.path())?;
        }
        return fs::remove_dir(folder);
    }
    fs::remove_file(folder)
}

/// A slug of the label, followed by enough of the call's id to make it unique.
fn branch_name(label: &str, CallId { key, occurrence }: CallId) -> String {
    let start: String = label.to_lowercase().chars().take(SLUG_CHARS).collect();
    let words = start.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let suffix = (occurrence > 0).then(|| occurrence.to_string());
    words
        .map(str::to_owned)
        .chain([format!("{:06x}", key >> 104)])
        .chain(suffix)
        .collect::<Vec<_>>()
        .join("-")
}
