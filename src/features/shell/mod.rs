//! The `bash` tool, and the row that mounts the `shell` service.

mod background;
mod bash;
mod directory;
mod local;

pub(super) use bash::BashTool;
pub(super) use directory::WorkingDirectoryTool;
pub(super) use local::LocalShell;
