//! How an attempt at a run ends.

use serde_json::Value;

use super::Summary;
use super::journal::Ending;
use crate::base::{Code, Failure};
use crate::script::Fault;

/// Why a run gave no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Stop {
    #[error("{0}")]
    Script(#[from] Fault),
    #[error(
        "the script asked for more than {0} agents; raise --max-agents, or maxTotalAgents on the workflow-ptc row"
    )]
    TooManyAgents(usize),
    #[error("the run has spent its {0} tokens; raise --max-tokens")]
    TooManyTokens(u64),
    /// Every other child would fail in the same way.
    #[error("{0}")]
    Fatal(#[from] Failure),
    #[error("{0}")]
    System(#[from] std::io::Error),
    #[error("interrupted")]
    Cancelled,
}

/// Whether a child failed for the run's sake. It then has no verdict, and goes on when the run is resumed.
pub(super) fn stops_the_run(failure: &Failure) -> bool {
    failure.is_fatal() || failure.code == Code::OverBudget
}

pub(crate) struct Outcome {
    pub result: Result<Value, Stop>,
    pub summary: Summary,
}

impl Outcome {
    pub(crate) fn ending(&self) -> Ending {
        match &self.result {
            Ok(_) if !self.summary.has_failures() => Ending::Completed,
            Ok(_) => Ending::Partial,
            Err(Stop::TooManyAgents(_) | Stop::TooManyTokens(_)) => Ending::Stopped,
            Err(Stop::Fatal(failure)) if failure.is_account_error() => Ending::Refused,
            Err(Stop::Cancelled) => Ending::Interrupted,
            Err(_) => Ending::Failed,
        }
    }

    /// The command that resumes the run, unless it is complete.
    pub(crate) fn resume_command(&self) -> Option<String> {
        let raised = match &self.result {
            Ok(_) if !self.summary.has_failures() => return None,
            Err(Stop::TooManyAgents(limit)) => {
                format!(" --max-agents {}", limit.saturating_mul(2).max(self.summary.asked()))
            }
            Err(Stop::TooManyTokens(limit)) => {
                format!(" --max-tokens {}", limit.max(&self.summary.usage.total()).saturating_mul(3))
            }
            _ => String::new(),
        };
        Some(format!("qdsh workflow resume {}{raised}", self.summary.id))
    }
}
