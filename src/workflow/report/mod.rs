//! The report of a run. Its JSON keys are a stable interface, documented in `docs/reports.md`.

mod agent;
mod bill;
mod fold;
mod overview;
mod overviews;
mod page;

use std::path::Path;

pub(crate) use agent::{Agent, AgentStatus};
use agent::{Retry, Work};
pub(crate) use bill::ModelTotals;
use bill::Savings;
pub(crate) use fold::{Fold, Follower};
pub(crate) use overview::Overview;
pub(crate) use overviews::Overviews;
use serde::Serialize;
use serde_json::Value;

use super::journal::{Batch, BranchOptions, Ending};
use super::{NewLimits, Throws};
use crate::llm::Usage;

const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report<'a> {
    version: u32,
    pub id: &'a str,
    pub name: &'a str,
    pub status: RunStatus,
    pub error: Option<&'a str>,
    /// The command that goes on, unless the run is under way or complete.
    pub resume: Option<String>,
    /// The limits that this command raises.
    resume_limits: NewLimits,
    /// Those of the last attempt.
    limits: NewLimits,
    #[serde(serialize_with = "crate::base::json_path::lossy")]
    pub cwd: &'a Path,
    #[serde(serialize_with = "crate::base::json_path::lossy")]
    pub script: &'a Path,
    pub provider: &'a str,
    pub model: &'a str,
    args: &'a Value,
    pub created_at: u64,
    updated_at: u64,
    pub totals: Totals,
    pub attempts: Vec<Attempt>,
    pub agents: Vec<Agent>,
    pub branch: Option<BranchReport<'a>>,
    /// The branches of isolated children's earlier tries.
    pub earlier_branches: Vec<&'a str>,
    pub waits: Vec<&'a Waits>,
    pub throws: &'a Throws,
    pub logs: &'a [LogLine],
    pub result: &'a Value,
    pub earlier_result: Option<&'a EarlierResult>,
}

/// What the script last returned, while no later attempt has returned.
#[derive(Serialize)]
pub(crate) struct EarlierResult {
    pub attempt: usize,
    pub value: Value,
}

#[derive(Serialize)]
pub(crate) struct BranchReport<'a> {
    #[serde(skip)]
    pub options: &'a BranchOptions,
    name: &'a str,
    base: Option<&'a str>,
    pub check: Option<String>,
    setup: Option<String>,
    pub landed: usize,
    /// The changes in the queue.
    pub waiting: usize,
    /// What the queue has tried, oldest first.
    pub batches: &'a [Batch],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RunStatus {
    Running,
    #[serde(untagged)]
    Ended(Ending),
}

impl RunStatus {
    /// A journal with no end entry and no writer means that the process was killed.
    fn of(ending: Option<Ending>, is_live: bool) -> Self {
        if is_live { Self::Running } else { Self::Ended(ending.unwrap_or(Ending::Interrupted)) }
    }

    pub(crate) fn has_returned(self) -> bool {
        matches!(self, Self::Ended(Ending::Completed | Ending::Partial))
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Tokens {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    pub total: u64,
    /// The provider left some of them unreported.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl From<Usage> for Tokens {
    fn from(usage: Usage) -> Self {
        let (input, cached, output) = (usage.prompt(), usage.cache_read_tokens, usage.output_tokens);
        Self { input, cached, output, total: usage.total(), estimated: usage.estimated }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Totals {
    pub agents: usize,
    pub queued: usize,
    pub running: usize,
    pub completed: usize,
    pub failed: usize,
    pub unfinished: usize,
    pub replayed: usize,
    pub tokens: Tokens,
    pub cost: Option<f64>,
    pub models: Vec<ModelTotals>,
    pub saved: Savings,
    pub duration_ms: u64,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attempt {
    status: RunStatus,
    error: Option<String>,
    started_at: u64,
    /// The time of its last entry or, while it is under way, of the report.
    updated_at: u64,
}

#[derive(Serialize)]
pub(crate) struct LogLine {
    at: u64,
    pub text: String,
}

/// All the waits for one cause.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Waits {
    pub cause: String,
    pub count: usize,
    pub longest_ms: u64,
    total_ms: u64,
    /// When the last of them ends.
    until: u64,
}
