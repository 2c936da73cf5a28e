//! Shell commands: the service, its local implementation, and the `bash` tool.

mod background;
mod bash;
mod capture;
mod directory;
mod local;
mod service;

pub(super) use bash::BashTool;
pub(crate) use capture::Capture;
pub(super) use directory::WorkingDirectoryTool;
pub(super) use local::LocalShell;
pub(crate) use local::{KeyName, LocalBash, command_env, keyless_env};
pub(crate) use service::{Command, Ended, Shell, ShellLimits, Streams, Variables};
