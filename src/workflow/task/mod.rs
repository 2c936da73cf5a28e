//! One call of a script, from its start to its answer: in place, in a worktree, or on the run's branch.

mod conflicts;
mod conversation;
mod in_place;
mod in_worktree;
mod landing;
mod program;
mod state;
mod time_limit;
mod undo;
mod workplace;

pub(super) use state::Task;
