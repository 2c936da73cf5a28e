//! Commands: the service, its local provider, and the `bash` tool over it.

mod bash;
mod capture;
mod local;
mod service;

pub(super) use bash::BashTool;
pub(crate) use capture::Capture;
pub(super) use local::LocalShell;
pub(crate) use local::{KeyName, keyless_env};
pub(crate) use service::{Command, Ended, Limits, Shell, Streams};
