//! A run's branch. Changes join a queue, which merges them onto the tip, checks the result and moves the branch.

mod backlog;
mod commands;
mod handle;
mod locks;
mod queue;
mod target;

pub(super) use commands::{BranchCommands, broken};
pub(super) use handle::{Origin, QueueHandle, Submission, Verdict};
pub(super) use locks::{Claim, FileLocks};
pub(super) use queue::Queue;
pub(crate) use target::Branch;
#[cfg(any(test, fuzzing))]
pub(super) use target::fuzz;
