//! Commands: the `shell` service and its local provider.

mod capture;
mod dialect;
mod environment;
mod invocation;
mod live;
mod local;
mod piped;
pub(crate) mod powershell;
mod programs;
mod scripted;
mod service;

pub(crate) use capture::Capture;
pub(crate) use dialect::Dialect;
pub(crate) use environment::{KeyName, command_env, keyless_env};
pub(crate) use live::{last_lines, live_output, show_live};
pub(crate) use local::{LocalShell, cannot_run};
pub(crate) use piped::PipedChild;
pub(crate) use scripted::{CommandValue, ScriptedCommand};
pub(crate) use service::{Command, Ended, Form, LINE_END, Shell, ShellLimits, Streams, Variables};
