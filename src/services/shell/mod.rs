//! Commands: the `shell` service and its local provider.

mod capture;
mod live;
mod local;
mod scripted;
mod service;

pub(crate) use capture::Capture;
pub(crate) use live::{last_lines, live_output, show_live};
pub(crate) use local::{KeyName, LocalBash, cannot_run, command_env, keyless_env};
pub(crate) use scripted::{BashValue, ScriptedCommand};
pub(crate) use service::{Command, Ended, Shell, ShellLimits, Streams, Variables};
