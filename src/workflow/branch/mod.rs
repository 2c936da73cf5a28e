//! A run's branch. Changes join a queue, which merges them onto the tip, checks the result and moves the branch.

mod commands;
mod locks;
mod queue;
mod target;

pub(super) use commands::{BranchCommands, broken};
pub(super) use locks::{Claim, FileLocks};
pub(super) use queue::{Queue, QueueHandle, Submission, Verdict};
pub(crate) use target::Branch;
