//! Worktrees that are used again, so that disk follows the width of a run and builds stay warm.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};

use super::checkout::{OWNER, Worktree};
use super::include::find_included;
use super::repository::Repository;
use super::submodules::SubmoduleFiles;
use crate::base::os;

pub(in crate::workflow) struct WorktreePool {
    pub repository: Arc<Repository>,
    folder: PathBuf,
    /// Its worktrees are `NAME-0`, `NAME-1` and so on.
    name: &'static str,
    /// Whether each worktree is lent. An earlier attempt's are found again by their number.
    lent: Mutex<Vec<bool>>,
    /// The worktrees in which children of an earlier attempt will go on, by session.
    reserved: Mutex<HashMap<String, usize>>,
    /// The names of instruction files.
    instruction_files: OnceLock<Vec<String>>,
    pub(super) included: OnceCell<Arc<[PathBuf]>>,
    pub(super) submodules: OnceCell<Vec<PathBuf>>,
    /// One checkout for each core. If all ran at once, all would end late, and the children would then stay in step
    /// and compete for the cores after every reply.
    pub(super) checkouts: Semaphore,
}

/// A worktree that goes back to its pool when this is dropped.
pub(in crate::workflow) struct Lease {
    worktree: Worktree,
    pub(super) pool: Arc<WorktreePool>,
    number: usize,
    /// Its child will go on in a later attempt.
    pub(super) is_held: bool,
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
        let (lent, reserved, instruction_files, included, submodules) = Default::default();
        Ok(Arc::new(Self {
            repository,
            folder: os::canonicalize(folder)?,
            name,
            lent,
            reserved,
            instruction_files,
            included,
            submodules,
            checkouts: Semaphore::new(std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
        }))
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
        self.lease(number)
    }

    fn lease(self: &Arc<Self>, number: usize) -> Lease {
        let (base, submodule_files) = Default::default();
        Lease {
            worktree: self.worktree(number),
            pool: self.clone(),
            number,
            is_held: false,
            base,
            submodule_files,
        }
    }

    /// The numbers of the worktrees on disk.
    fn existing(&self) -> impl Iterator<Item = usize> {
        let names = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.to_str()?.strip_prefix(self.name)?.strip_prefix('-')?.parse().ok())
    }

    /// Has worktrees get the user's ignored instruction files and skills, as a child in place does.
    pub(in crate::workflow) fn include_instructions(&self, names: Vec<String>) {
        self.instruction_files.get_or_init(|| names);
    }

    /// Keeps the worktrees that hold the work of these sessions for them.
    pub(in crate::workflow) fn reserve(&self, sessions: &HashSet<String>) {
        let mut lent = self.lent.lock();
        for number in self.existing().filter(|number| *number < 1 << 16) {
            if let Some((session, _)) = self.owner(number).filter(|(session, _)| sessions.contains(session)) {
                let count = lent.len().max(number + 1);
                lent.resize(count, false);
                lent[number] = true;
                self.reserved.lock().insert(session, number);
            }
        }
    }

    fn owner(&self, number: usize) -> Option<(String, String)> {
        let text = fs::read_to_string(self.worktree(number).root.join(OWNER)).ok()?;
        text.split_once('\n').map(|(session, state)| (session.to_owned(), state.to_owned()))
    }

    /// The worktree that was reserved for a session, as it was left, and the state that was saved with it.
    pub(in crate::workflow) fn reclaim(self: &Arc<Self>, session: &str) -> Option<(Lease, String)> {
        let lease = self.lease(self.reserved.lock().remove(session)?);
        let (_, state) = self.owner(lease.number)?;
        Some((lease, state))
    }

    /// Removes its worktrees, those of earlier attempts too. What cannot be removed goes with the run's folder.
    pub(in crate::workflow) async fn clear(&self) {
        let worktrees: Vec<_> = self.existing().map(|number| self.worktree(number)).collect();
        join_all(worktrees.iter().map(Worktree::remove)).await;
    }

    pub(super) async fn included(&self) -> io::Result<Arc<[PathBuf]>> {
        let find = || find_included(&self.repository, self.instruction_files.get().map(Vec::as_slice));
        self.included.get_or_try_init(find).await.cloned()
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
        self.pool.lent.lock()[self.number] = self.is_held;
    }
}
