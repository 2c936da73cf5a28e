//! Workflow runs. A run executes one script in a worker, and the child agents that the script calls.

mod agent_types;
mod aliases;
mod branch;
mod call;
mod command;
mod context;
mod dry;
pub(crate) mod files;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod journal;
pub(crate) mod land;
mod meter;
mod outcome;
mod past;
mod places;
mod plan;
mod progress;
mod remove;
mod replay;
mod replies;
mod report;
mod run;
mod runner;
mod slots;
mod start;
mod store;
mod summary;
mod task;
mod throws;
mod waiting;
mod worktree;
mod writes;

use std::time::Duration;

pub(crate) use branch::Branch;
pub(crate) use command::CommandLine;
pub(crate) use dry::{DryRun, ROUNDS, Tally};
pub(crate) use journal::{BranchOptions, Launch, RunCommand};
pub(crate) use outcome::{Outcome, Stop};
use progress::Reporter;
pub(crate) use progress::{Progress, Watcher};
pub(crate) use report::{Agent, AgentStatus, Fold, Overview, Report, RunStatus};
pub(crate) use run::Run;
pub(crate) use runner::{Runner, Source};
use serde::{Deserialize, Serialize};
pub(crate) use slots::ChildSlots;
pub(crate) use start::Reopened;
pub(crate) use store::Folder;
pub(crate) use summary::{Summary, counted, describe_landing};
use throws::Throws;

use crate::agent::Service;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RunLimits {
    /// The most children that run at once. They mostly wait on the network, so this is unrelated to the core count.
    pub width: usize,
    pub agents: usize,
    /// Tokens in and out, over all attempts.
    pub tokens: Option<u64>,
    /// Items in one call of `parallel` or `pipeline`.
    pub items: usize,
    /// Requests of one child, unless its call gives `maxSteps`.
    pub steps: Option<u32>,
    /// For a check, a set-up, and a command that gives no `timeoutMs`.
    pub check_timeout_ms: u64,
    /// How long the script may compute without yielding.
    #[serde(skip)]
    pub spin: Duration,
}

impl Default for RunLimits {
    fn default() -> Self {
        Self {
            width: 16,
            agents: 1000,
            tokens: None,
            items: 4096,
            steps: None,
            check_timeout_ms: 1_800_000,
            spin: Duration::from_secs(5),
        }
    }
}

impl RunLimits {
    fn check_timeout(&self) -> Duration {
        Duration::from_millis(self.check_timeout_ms)
    }
}

impl Service for RunLimits {
    const NAME: &'static str = "workflowEngine";
}
