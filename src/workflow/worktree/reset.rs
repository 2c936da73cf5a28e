//! Makes a leased worktree ready for its next user.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::checkout::{OWNER, SET_UP};
use super::disk;
use super::pool::Lease;
use super::submodules::SubmoduleFiles;
use crate::base::blocking::off_thread;
use crate::base::os;

/// In a worktree's root: a reset would not restore it, so it must be made again.
const SPOILT: &str = "spoilt";

impl Lease {
    /// Checks out `commit`. The ignored files of earlier users stay only if `keep_ignored` is set.
    pub(in crate::workflow) async fn reset(&mut self, commit: &str, keep_ignored: bool) -> io::Result<()> {
        self.disown()?;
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
        let pool = self.pool.clone();
        let _core = pool.checkouts.acquire().await;
        self.set_head(&self.base).await?;
        self.set_files(&self.base).await?;
        if clear_ignored {
            disk::remove_if_present(&self.root.join(SET_UP))?;
            self.git.run(&["clean", "-ffdxq"]).await?;
        }
        let included = self.pool.included().await?;
        if !included.is_empty() {
            let (from, to) = (self.repository.top.clone(), self.top());
            off_thread(move || included.iter().try_for_each(|path| disk::copy(&from, &to, path))).await?;
        }
        self.note_submodule_files().await
    }

    /// Marks the worktree as holding a session's work, with what that child needs to go on after a kill.
    pub(in crate::workflow) fn own(&self, session: &str, state: &str) -> io::Result<()> {
        let draft = self.root.join("owner.new");
        fs::write(&draft, format!("{session}\n{state}"))?;
        os::rename(&draft, &self.root.join(OWNER))
    }

    pub(in crate::workflow) fn disown(&self) -> io::Result<()> {
        disk::remove_if_present(&self.root.join(OWNER))
    }

    /// Keeps it out of the pool for the rest of this attempt.
    pub(in crate::workflow) fn hold(&mut self) {
        self.is_held = true;
    }

    /// Makes a reclaimed worktree usable, and leaves the child's work as it is.
    pub(in crate::workflow) async fn recover(&mut self, base: String) -> io::Result<()> {
        self.base = base;
        self.wait_for_commands().await?;
        disk::remove_if_present(&self.root.join("git/index.lock"))?;
        // A kill during an edit leaves its draft, which would be committed as the child's work. If git cannot
        // run here, that commit fails too, and says why.
        let _ = self.git.run(&["clean", "-fq", "--", &format!(":(glob)**/{}", os::DRAFT_GLOB)]).await;
        self.pool.included().await?;
        // Without a set-up, all that is in a submodule is the child's work.
        if self.has_set_up() { self.note_submodule_files().await } else { Ok(()) }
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
        let paths: Vec<u8> = included.flat_map(|path| [&*os::path_bytes(path), b"\0"].concat()).collect();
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
        Ok(off_thread(move || SubmoduleFiles::list(&top, &folders)).await)
    }

    pub(in crate::workflow) async fn note_submodule_files(&mut self) -> io::Result<()> {
        self.submodule_files = self.list_submodule_files().await?;
        Ok(())
    }

    /// Takes it out of the pool for good, with whatever is in it, and returns the top of the checkout.
    pub(in crate::workflow) fn abandon(&self, name: &str) -> PathBuf {
        let kept = self.root.with_file_name(name);
        os::rename(&self.root, &kept).map_or_else(|_| self.top(), |()| kept.join("tree"))
    }
}
