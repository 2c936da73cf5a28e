//! The `bash` and `pwsh` tools, and the rows that mount the `shell` service.

mod background;
mod directory;
mod local;
mod tool;

pub(super) use directory::WorkingDirectoryTool;
pub(super) use local::{LocalBash, LocalPwsh};
pub(super) use tool::{BashTool, PwshTool};
