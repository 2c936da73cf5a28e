//! Deletes what a run has left, except for its branches.

use std::io;

use futures_util::stream::{self, StreamExt};

use super::replies;
use super::store::Folder;
use super::worktree::{Repository, remove_if_present, remove_worktree};
use crate::base::blocking::off_thread;
use crate::base::{Environment, os};
use crate::session::JsonlFile;

const PARALLEL_REMOVALS: usize = 8;

impl Folder {
    /// `progress` gets how many worktrees are gone, and of how many. The error is `WouldBlock` while the run is live.
    pub(crate) async fn remove(&self, env: &Environment, progress: impl Fn(usize, usize)) -> io::Result<()> {
        // Held to the end, so that nobody resumes what is half gone.
        let owner = JsonlFile::open_at_end(&self.journal())?;
        if self.worktrees().exists() {
            self.remove_refs(env).await?;
        }
        let worktrees: Vec<_> = self.worktrees().read_dir().into_iter().flatten().flatten().collect();
        let removals =
            worktrees.iter().map(|entry| entry.path()).map(|path| off_thread(move || remove_worktree(&path)));
        let mut removals = stream::iter(removals).buffer_unordered(PARALLEL_REMOVALS).enumerate();
        while let Some((index, removed)) = removals.next().await {
            removed?;
            progress(index + 1, worktrees.len());
        }
        if let Ok(header) = self.header() {
            remove_if_present(&replies::file_of(&env.home, &header))?;
        }
        let path = self.path.clone();
        off_thread(move || os::remove_locked(owner, || remove_if_present(&path))).await
    }

    async fn remove_refs(&self, env: &Environment) -> io::Result<()> {
        // If the header is damaged or the repository is gone, there are no refs to be found.
        let Ok(header) = self.header() else { return Ok(()) };
        let Ok(repository) = Repository::find(&header.cwd, env).await else { return Ok(()) };
        repository.release(&self.id, &repository.kept(&self.id).await?).await
    }
}
