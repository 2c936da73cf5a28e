//! A command to start, and how it ended. Each system has its own `spawn` and [`Tree`](super::Tree).

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Policy;

/// The first argument that makes this binary a launcher.
pub(crate) const LAUNCHER_ARG: &str = "--internal-launcher";

/// A command to start.
pub(crate) struct Launch {
    /// Looked up on the `PATH` of `env`.
    pub program: OsString,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    /// The whole environment, in which a later value wins. Only what every Windows program needs is added.
    pub env: Vec<(OsString, OsString)>,
    /// `None` runs the command unconfined.
    pub policy: Option<Policy>,
    /// Whether stdin is a pipe rather than the null device.
    pub pipe_stdin: bool,
    /// The time between `SIGTERM` and `SIGKILL`.
    #[cfg_attr(windows, expect(dead_code, reason = "Windows has no signal that asks a program to end"))]
    pub grace: Duration,
}

/// How a command ended: with a code, or by a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Exit {
    pub code: Option<i32>,
    pub signal: Option<i32>,
}
