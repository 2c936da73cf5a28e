//! A command on a pseudo-terminal of its own. Each system has its own `Launch::spawn_on_pty`.

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite};

use super::{PtyControl, Tree};

pub(crate) struct Pty {
    pub tree: Tree,
    /// What is written here counts as typed.
    pub input: Box<dyn AsyncWrite + Send + Unpin>,
    /// It ends, or fails, once no process has the terminal open.
    pub output: Box<dyn AsyncRead + Send + Unpin>,
    pub control: PtyControl,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PtySize {
    pub rows: u16,
    pub columns: u16,
}

/// The signals that a terminal's foreground processes can be sent.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum PtySignal {
    Sigint,
    Sigterm,
    Sigkill,
    Sigtstp,
    Sighup,
}

/// What a terminal's foreground processes are doing. Of a group's threads, the one that is listed last here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux tells"))]
pub(crate) enum Activity {
    /// They wait for something else, or the system does not tell.
    Unknown,
    /// One waits for input, and perhaps for other things too.
    Polling,
    /// One waits for input alone.
    Reading,
    Running,
}
