//! Git for workflows: the user's repository, a pool of checkouts, and the commits that are made from them.

mod checkout;
mod commits;
mod disk;
#[cfg(any(test, fuzzing))]
pub(super) mod fuzz;
mod git;
mod include;
mod pool;
mod repository;
mod reset;
mod snapshot;
mod submodules;

pub(super) use checkout::remove_worktree;
pub(super) use commits::{Commit, Merge};
pub(super) use disk::{is_plain_file, remove_if_present};
pub(super) use git::{fields, path_of};
pub(super) use pool::{Lease, WorktreePool};
pub(super) use repository::Repository;
pub(super) use snapshot::Snapshot;
