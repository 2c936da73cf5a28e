//! Worktrees that are used again, so that disk follows the width of a run and builds stay warm.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::checkout::Worktree;
use super::disk::{self, off_thread};
use super::git::{fields, path_of};
use super::repository::Repository;
use super::submodules::SubmoduleFiles;

/// Names the ignored files that are copied into each worktree, in the syntax of `.gitignore`.
const INCLUDE_FILE: &str = ".worktreeinclude";
/// In a worktree's root: the set-up command that has run there.
const SET_UP: &str = "set-up";
/// In a worktree's root: a reset would not restore it, so it must be made again.
const SPOILT: &str = "spoilt";

pub(in crate::workflow) struct WorktreePool {
    pub repository: Arc<Repository>,
    folder: PathBuf,
    /// Its worktrees are `NAME-0`, `NAME-1` and so on.
    name: &'static str,
    /// Whether each worktree is lent. An earlier attempt's are found again by their number.
    lent: Mutex<Vec<bool>>,
    included: OnceCell<Arc<[PathBuf]>>,
    submodules: OnceCell<Vec<PathBuf>>,
}

/// A worktree that goes back to its pool when this is dropped.
pub(in crate::workflow) struct Lease {
    worktree: Worktree,
    pool: Arc<WorktreePool>,
    number: usize,
    /// The commit that its `HEAD` is at.
    pub base: String,
    pub(super) submodule_files: SubmoduleFiles,
}

impl WorktreePool {
    pub(in crate::workflow) fn new(
        repository: Arc<Repository>,
        folder: &Path,
        name: &'static str,
    ) -> io::Result<Arc<Self>> {
        fs::create_dir_all(folder)?;
        let (lent, included, submodules) = Default::default();
        Ok(Arc::new(Self { repository, folder: folder.canonicalize()?, name, lent, included, submodules }))
    }

    fn worktree(&self, number: usize) -> Worktree {
        Worktree::at(self.repository.clone(), self.folder.join(format!("{}-{number}", self.name)))
    }

    /// A worktree in whatever state it was left. [`Lease::reset`] makes it ready.
    pub(in crate::workflow) fn lend(self: &Arc<Self>) -> Lease {
        let mut lent = self.lent.lock();
        let number = lent.iter().position(|is_lent| !is_lent).unwrap_or_else(|| {
            lent.push(false);
            lent.len() - 1
        });
        lent[number] = true;
        let (base, submodule_files) = Default::default();
        Lease { worktree: self.worktree(number), pool: self.clone(), number, base, submodule_files }
    }

    /// Removes its worktrees, those of earlier attempts too. What cannot be removed goes with the run's folder.
    pub(in crate::workflow) async fn clear(&self) {
        let names = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let number = |name: &str| name.strip_prefix(self.name)?.strip_prefix('-')?.parse().ok();
        let worktrees: Vec<_> =
            names.filter_map(|name| Some(self.worktree(number(name.to_str()?)?))).collect();
        join_all(worktrees.iter().map(Worktree::remove)).await;
    }

    async fn find_included(&self) -> io::Result<Arc<[PathBuf]>> {
        let Repository { git, top, .. } = &*self.repository;
        if !top.join(INCLUDE_FILE).is_file() {
            return Ok(Arc::default());
        }
        let named =
            git.run(&["ls-files", "-z", "--others", "--ignored", "--exclude-from", INCLUDE_FILE]).await?;
        let ignored = git.ask(&["check-ignore", "-z", "--stdin"], Some(&named)).await?.stdout;
        Ok(fields(&ignored).map(path_of).filter(|path| !git.is_secret(&top.join(path))).collect())
    }
}

impl Lease {
    /// Checks out `commit`. The ignored files of earlier users stay only if `keep_ignored` is set.
    pub(in crate::workflow) async fn reset(&mut self, commit: &str, keep_ignored: bool) -> io::Result<()> {
        commit.clone_into(&mut self.base);
        let is_used = self.root.exists();
        match self.check_out(is_used && !keep_ignored).await {
            // Its last user may have left it in a state that git cannot undo.
            Err(_) if is_used => {
                self.remove().await?;
                self.check_out(false).await
            }
            result => result,
        }
    }

    async fn check_out(&mut self, clear_ignored: bool) -> io::Result<()> {
        self.wait_for_commands().await?;
        if self.root.join(SPOILT).exists() {
            self.remove().await?;
        }
        self.set_head(&self.base).await?;
        self.set_files(&self.base).await?;
        if clear_ignored {
            disk::remove_if_present(&self.root.join(SET_UP))?;
            self.git.run(&["clean", "-ffdxq"]).await?;
        }
        let included = self.pool.included.get_or_try_init(|| self.pool.find_included()).await?.clone();
        if !included.is_empty() {
            let (from, to) = (self.repository.top.clone(), self.top());
            off_thread(move || included.iter().try_for_each(|path| disk::copy(&from, &to, path))).await?;
        }
        self.note_submodule_files().await
    }

    pub(in crate::workflow) fn needs_set_up(&self, command: &str) -> bool {
        fs::read(self.root.join(SET_UP)).ok().as_deref() != Some(command.as_bytes())
    }

    pub(super) fn has_set_up(&self) -> bool {
        self.root.join(SET_UP).exists()
    }

    /// Whether `path` is, or holds, a file that was copied from the user's checkout.
    pub(super) fn is_included(&self, path: &Path) -> bool {
        self.pool.included.get().is_some_and(|included| included.iter().any(|file| file.starts_with(path)))
    }

    /// The user's checkout ignores those files, which often hold secrets, but this commit or a child may not.
    pub(super) async fn unstage_included(&self) -> io::Result<()> {
        let included = self.pool.included.get().into_iter().flat_map(|paths| paths.iter());
        let paths: Vec<u8> =
            included.flat_map(|path| [path.as_os_str().as_encoded_bytes(), b"\0"].concat()).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let args = [
            "--literal-pathspecs",
            "reset",
            "-q",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
            &self.base,
        ];
        self.git.feed(&args, &paths).await.map(drop)
    }

    pub(super) fn mark_spoilt(&self) -> io::Result<()> {
        fs::write(self.root.join(SPOILT), "")
    }

    /// Records that `command` has run, and removes what it left that git does not ignore.
    pub(in crate::workflow) async fn finish_set_up(&mut self, command: &str) -> io::Result<()> {
        self.check_out(false).await?;
        fs::write(self.root.join(SET_UP), command)
    }

    pub(super) async fn list_submodule_files(&self) -> io::Result<SubmoduleFiles> {
        let folders = self.pool.submodules.get_or_try_init(|| self.repository.submodules(&self.base)).await?;
        if folders.is_empty() {
            return Ok(SubmoduleFiles::default());
        }
        let (top, folders) = (self.top(), folders.clone());
        off_thread(move || Ok(SubmoduleFiles::list(&top, &folders))).await
    }

    pub(in crate::workflow) async fn note_submodule_files(&mut self) -> io::Result<()> {
        self.submodule_files = self.list_submodule_files().await?;
        Ok(())
    }

    /// Takes it out of the pool for good, with whatever is in it, and returns the top of the checkout.
    pub(in crate::workflow) fn abandon(&self, name: &str) -> PathBuf {
        let kept = self.root.with_file_name(name);
        fs::rename(&self.root, &kept).map_or_else(|_| self.top(), |()| kept.join("tree"))
    }
}

impl Deref for Lease {
    type Target = Worktree;

    fn deref(&self) -> &Worktree {
        &self.worktree
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.lent.lock()[self.number] = false;
    }
}
