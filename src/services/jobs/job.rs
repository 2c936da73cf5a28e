//! One background job: its description, status and output.

use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::agent::{Output, ToolError};
use crate::llm::text_of;
use crate::session::now_ms;

const MAX_LABEL_CHARS: usize = 200;

pub(crate) struct NewJob {
    /// The prefix of the job's id: `bash`, `pwsh`, `workflow` or `subagent`.
    pub kind: String,
    pub label: String,
    /// Whether the agent counts as unfinished until the job ends. False for work that may never end, such as a server.
    pub awaited: bool,
    /// Gives the output since the last call, for work that streams.
    pub stream: Option<Box<dyn Fn() -> String + Send + Sync>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    Running,
    Stopping,
    Completed,
    Killed,
    Failed,
}

/// A job's outcome. A job that was told to stop counts as killed, whatever this says.
#[derive(Default)]
pub(crate) struct JobOutcome {
    pub failed: bool,
    /// A few words for the status line, such as the exit code.
    pub detail: Option<String>,
    /// The final result. Every later read returns it, after any remaining streamed output.
    pub result: String,
}

/// Converts the result of a tool call that ran as a job.
impl From<Result<Output, ToolError>> for JobOutcome {
    fn from(outcome: Result<Output, ToolError>) -> Self {
        match outcome {
            Ok(output) => Self { result: text_of(&output.content), ..Self::default() },
            Err(error) => Self { failed: true, detail: None, result: error.message },
        }
    }
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Snapshot {
    pub id: String,
    pub kind: String,
    pub label: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub started_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<u64>,
}

impl Snapshot {
    pub(crate) fn status_line(&self) -> String {
        let detail = self.detail.as_ref().map(|detail| format!(", {detail}")).unwrap_or_default();
        format!("[status: {}{detail}]", self.status)
    }
}

pub(crate) struct Job {
    pub id: String,
    state: Mutex<(Snapshot, String)>,
    stream: Option<Box<dyn Fn() -> String + Send + Sync>>,
    pub(crate) stop: CancellationToken,
    ended: CancellationToken,
    /// The id of the queued message that announces the job's end.
    pub(crate) notice: Mutex<Option<String>>,
}

impl Job {
    pub(crate) fn new(number: usize, NewJob { kind, label, stream, .. }: NewJob) -> Self {
        let id = format!("{kind}-{number}");
        let label = label.split_whitespace().collect::<Vec<_>>().join(" ");
        let snapshot = Snapshot {
            id: id.clone(),
            kind,
            label: label.chars().take(MAX_LABEL_CHARS).collect(),
            status: Status::Running,
            detail: None,
            started_at: now_ms(),
            finished_at: None,
        };
        let (stop, ended, notice) = Default::default();
        Self { id, state: Mutex::new((snapshot, String::new())), stream, stop, ended, notice }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        self.state.lock().0.clone()
    }

    /// The job's status and its unread output.
    pub(crate) fn read(&self) -> (Snapshot, String) {
        // Read the status before the stream, so that a finished status always comes with all of the output.
        let (snapshot, result) = self.state.lock().clone();
        (snapshot, self.stream.as_ref().map(|stream| stream()).unwrap_or_default() + &result)
    }

    /// Tells it to stop. False if it has ended already.
    pub(crate) fn kill(&self, reason: Option<String>) -> bool {
        let (snapshot, _) = &mut *self.state.lock();
        let is_live = snapshot.finished_at.is_none();
        if is_live {
            snapshot.status = Status::Stopping;
            snapshot.detail = reason;
            self.stop.cancel();
        }
        is_live
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ended.is_cancelled()
    }

    pub(crate) async fn ended(&self) {
        self.ended.cancelled().await;
    }

    pub(crate) fn end(&self, ending: JobOutcome) {
        let (snapshot, result) = &mut *self.state.lock();
        if snapshot.status == Status::Stopping {
            snapshot.status = Status::Killed;
        } else {
            snapshot.status = if ending.failed { Status::Failed } else { Status::Completed };
            snapshot.detail = ending.detail;
        }
        snapshot.finished_at = Some(now_ms());
        *result = ending.result;
        self.ended.cancel();
    }

    /// The tool result for the call that started the job.
    pub(crate) fn started(&self) -> Output {
        let value = serde_json::json!({ "kind": "background", "jobId": self.id });
        Output { value: Some(value), ..format!("started background job {}", self.id).into() }
    }
}
