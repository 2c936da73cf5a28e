//! Workflow runs. A run executes one script in a worker, and the child agents that the script calls.

mod aliases;
mod call;
mod child;
mod dry;
mod files;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod journal;
mod meter;
mod outcome;
mod past;
mod plan;
mod progress;
mod replay;
mod replies;
mod report;
mod run;
mod slots;
mod start;
mod store;
mod summary;
mod worktree;

use std::time::Duration;

pub(crate) use dry::{DryRun, ROUNDS, Tally};
pub(crate) use files::matching_files;
pub(crate) use journal::Launch;
pub(crate) use outcome::{Outcome, Stop};
use progress::Reporter;
pub(crate) use progress::{Progress, Watcher};
pub(crate) use report::{Agent, AgentStatus, Fold, Overview, Report, RunStatus};
pub(crate) use run::Run;
use serde::{Deserialize, Serialize};
pub(crate) use slots::ChildSlots;
pub(crate) use start::{Reopened, Runner, Source};
pub(crate) use store::Folder;
pub(crate) use summary::{Summary, counted};

use crate::agent::Service;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RunLimits {
    /// The most children that run at once. They mostly wait on the network, so this is unrelated to the core count.
    pub width: usize,
    pub agents: usize,
    /// Tokens in and out, over all attempts.
    pub tokens: Option<u64>,
    /// Items in one call of `parallel` or `pipeline`.
    pub items: usize,
    /// How long the script may compute without yielding.
    #[serde(skip)]
    pub spin: Duration,
}

impl Default for RunLimits {
    fn default() -> Self {
        Self { width: 16, agents: 1000, tokens: None, items: 4096, spin: Duration::from_secs(5) }
    }
}

impl Service for RunLimits {
    const NAME: &'static str = "workflowEngine";
}
