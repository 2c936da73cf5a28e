//! Files: the `fs` service and its local provider.

mod edits;
mod local;
pub(crate) mod observed;
mod service;
pub(crate) mod splice;
mod text;

pub(crate) use edits::{EditHook, PendingEdit};
pub(crate) use local::{Disk, describe};
pub(crate) use service::{Expect, FileKind, Fs, Info, MAX_WHOLE_BYTES, Target};
pub(crate) use text::TextEdit;
