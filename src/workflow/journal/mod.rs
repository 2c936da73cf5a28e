//! A run's append-only journal, used to resume the run and to report on it.

mod changes;
mod entries;
mod reader;
mod requests;
mod writer;

pub(crate) use changes::{Batch, BranchOptions, Change, Check, Effects, RunCommand};
pub(super) use changes::{Candidate, CheckKind, Submitted, list};
pub(crate) use entries::{Ended, Ending, Entry, Finished, Header, Launch, Started};
pub(super) use reader::never_began;
pub(crate) use reader::{Bookmark, Entries, Line, Stored};
pub(crate) use requests::{Spent, Wait};
pub(super) use writer::Journal;
