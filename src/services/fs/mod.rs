//! Files: the `fs` service and its local provider.

mod edits;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod hash;
mod line_ends;
mod local;
pub(crate) mod observed;
mod service;
pub(crate) mod splice;
mod text;
mod typed_path;
mod undo;
mod walk;

pub(crate) use edits::{EditHook, PendingEdit};
pub(crate) use hash::{HashingReader, content_hash};
pub(crate) use line_ends::LineEnds;
pub(crate) use local::{Disk, describe};
pub(crate) use service::{Expect, FileKind, Fs, Info, MAX_WHOLE_BYTES, Target};
pub(crate) use text::TextEdit;
pub(crate) use typed_path::{absolute_path, expand_homes, split_glob};
pub(crate) use undo::{EditedFile, FileDiff, UndoLog};
pub(crate) use walk::{Skip, Unreadable, Walk};
