//! What a back end implements. The data has the field names that plugins know.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Service, ToolError};
use crate::sandbox::{Policy, PtySignal};

#[async_trait]
pub(crate) trait Backend: Send + Sync {
    /// The `type` by which a caller picks it.
    fn kind(&self) -> &str;

    /// Gives a session that is ready for input, and what it has printed so far.
    async fn open(&self, opening: Opening<'_>) -> Result<(Arc<dyn Session>, String), ToolError>;
}

impl Service for dyn Backend {
    const NAME: &'static str = "terminals";
}

pub(crate) struct Opening<'a> {
    pub id: &'a str,
    pub name: Option<&'a str>,
    pub owner: &'a Arc<Agent>,
    pub cwd: PathBuf,
    pub policy: Policy,
}

#[async_trait]
pub(crate) trait Session: Send + Sync {
    fn pid(&self) -> Option<i32>;

    /// As of the last [`refresh`](Self::refresh), or later.
    fn status(&self) -> Status;

    async fn refresh(&self) {}

    /// Types `input`, and waits until the program seems to want more. `interrupt` asks for a `SIGINT` and a quick return.
    async fn send(&self, input: Input, interrupt: CancellationToken) -> Result<Sent, ToolError>;

    /// Takes the output that the send under way would otherwise return.
    fn take_unread(&self) -> Delta {
        Delta::default()
    }

    /// The last few lines, for a front end.
    fn recent(&self) -> String {
        String::new()
    }

    async fn read(&self, request: PageRequest) -> Result<Page, ToolError>;

    /// Gives the process group that got the signal.
    async fn signal(&self, signal: PtySignal) -> Result<i32, ToolError>;

    /// Returns once all its processes are gone.
    async fn close(&self, reason: &str) -> Result<(), ToolError>;
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(crate) enum Status {
    Running,
    Exited { exit_code: Option<i64>, signal: Option<String> },
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Exited { exit_code, signal } = self else { return f.write_str("running") };
        let code = exit_code.map_or_else(|| "null".to_owned(), |code| code.to_string());
        write!(f, "exited code={code} signal={}", signal.as_deref().unwrap_or("null"))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Input {
    pub text: String,
    /// Whether Enter follows the text.
    pub submit: bool,
}

/// Why a send returned.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum WaitReason {
    StdinRead,
    /// The program printed nothing for a while. It may still be at work.
    InferredIdle,
    Timeout,
    SessionExit,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sent {
    /// The output that had not been read.
    pub viewport: String,
    pub wait_reason: WaitReason,
    pub session_status: Status,
    #[serde(default)]
    pub truncated: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct Delta {
    pub delta: String,
    pub truncated: bool,
}

/// Lines are counted back from the newest.
#[derive(Serialize, Deserialize)]
pub(crate) struct PageRequest {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<NonZeroUsize>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    pub text: String,
    pub total_lines: usize,
    pub line_begin: usize,
    pub line_end: usize,
    /// Whether older output is gone, or the page was cut.
    #[serde(default)]
    pub truncated: bool,
}
