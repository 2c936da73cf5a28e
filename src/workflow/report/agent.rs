//! One child in a report.

use std::path::PathBuf;

use serde::Serialize;

use super::{RunStatus, Tokens};
use crate::base::Code;
use crate::workflow::call::CallId;
use crate::workflow::journal::{Change, Check, Stored};
use crate::workflow::spending::Spending;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AgentStatus {
    #[default]
    Queued,
    Running,
    Completed,
    Failed,
    /// It was queued or running when its attempt ended.
    Unfinished,
}

#[derive(Clone, Serialize)]
pub(crate) struct Agent {
    pub id: CallId,
    pub label: String,
    pub phase: String,
    pub replayed: bool,
    #[serde(flatten)]
    pub work: Work,
    /// How it ended the last time, until it has ended again.
    pub(super) earlier: Option<EarlierVerdict>,
    /// How many entries the journal had when it last changed.
    #[serde(skip)]
    pub(super) revision: u64,
    /// The attempt that last asked for it, and how many calls the run had made by then.
    #[serde(skip)]
    pub(super) asked: (usize, usize),
}

impl Agent {
    pub(super) fn status_in(&self, run: RunStatus) -> AgentStatus {
        if run == RunStatus::Running || self.work.has_finished() {
            self.work.status
        } else {
            AgentStatus::Unfinished
        }
    }

    pub(super) fn as_shown_in(&self, run: RunStatus) -> Self {
        let mut agent = self.clone();
        agent.work.status = self.status_in(run);
        agent.work.retry.take_if(|_| run != RunStatus::Running);
        agent
    }
}

#[derive(Clone, Serialize)]
pub(super) struct EarlierVerdict {
    pub attempt: usize,
    pub answer: Stored,
    pub error: Option<String>,
}

/// A request that the provider has not served yet.
#[derive(Clone, Serialize)]
pub(super) struct Retry {
    pub cause: String,
    /// When it is sent again.
    pub at: u64,
}

/// The outcome of a call, from the last time that it actually ran.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Work {
    pub status: AgentStatus,
    pub error: Option<String>,
    pub(super) error_code: Option<Code>,
    pub(super) attempt: usize,
    pub tokens: Tokens,
    /// Unset if a model had no price.
    pub cost: Option<f64>,
    #[serde(skip)]
    pub(super) spent: Spending,
    /// How often it has waited for the provider.
    pub(super) retries: usize,
    pub(super) retry: Option<Retry>,
    /// What gave its last reply, after any router.
    pub provider: Option<String>,
    pub model: Option<String>,
    pub(super) started_at: Option<u64>,
    pub(super) ended_at: Option<u64>,
    pub duration_ms: Option<u64>,
    pub transcript: Option<PathBuf>,
    pub(super) prompt: Stored,
    pub(super) answer: Stored,
    pub(super) base: Option<String>,
    pub branch: Option<String>,
    /// It is a command, and `prompt` is its text.
    pub(super) command: bool,
    /// Its answers that were turned down, plus the one that it is working on or that was accepted.
    pub tries: usize,
    /// The last check that its work was held against: its own, or the run's.
    pub check: Option<Check>,
    pub(super) checks: Vec<Check>,
    /// Its change is in the queue.
    pub waiting: bool,
    pub landed: bool,
    #[serde(flatten)]
    pub change: Change,
    pub(super) undone: Vec<String>,
    pub(super) not_undone: Vec<String>,
    pub(super) notes: Vec<String>,
    #[serde(skip)]
    pub remarks: Vec<String>,
}

impl Work {
    pub(super) fn queued(attempt: usize) -> Self {
        Self { attempt, cost: Some(0.0), ..Self::default() }
    }

    pub(super) fn spend(&mut self, spending: Spending) {
        self.spent += spending;
        (self.tokens, self.cost) = (self.spent.usage.into(), self.spent.cost);
    }

    pub(super) fn verdict(&self) -> Option<EarlierVerdict> {
        let Self { attempt, answer, error, .. } = self;
        self.has_finished().then(|| EarlierVerdict {
            attempt: *attempt,
            answer: answer.clone(),
            error: error.clone(),
        })
    }

    pub(super) fn has_finished(&self) -> bool {
        matches!(self.status, AgentStatus::Completed | AgentStatus::Failed)
    }
}
