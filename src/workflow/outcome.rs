//! How an attempt at a run ends.

use serde_json::Value;

use super::budget::Overrun;
use super::journal::Ending;
use super::{NewLimits, Summary};
use crate::base::{Code, Failure};
use crate::script::Fault;

/// How far a suggested limit is above the projected need.
const MARGIN: f64 = 1.25;

/// Why a run gave no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Stop {
    #[error("{0}")]
    Script(#[from] Fault),
    #[error(
        "the script asked for more than {0} agents; raise --max-agents, or maxTotalAgents on the workflow-ptc row"
    )]
    TooManyAgents(usize),
    #[error("{0}")]
    OverBudget(Overrun),
    #[error("the run has reached --max-failures {0}; fix the cause, or raise the limit")]
    TooManyFailures(usize),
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
    failure.is_fatal() || is_budget_refusal(failure)
}

pub(super) fn is_budget_refusal(failure: &Failure) -> bool {
    matches!(failure.code, Code::OverBudget | Code::NoPrice)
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
            Err(Stop::TooManyAgents(_) | Stop::OverBudget(_) | Stop::TooManyFailures(_)) => Ending::Stopped,
            Err(Stop::Fatal(failure)) if failure.is_account_error() => Ending::Refused,
            Err(Stop::Cancelled) => Ending::Interrupted,
            Err(_) => Ending::Failed,
        }
    }

    /// The command that resumes the run, unless it is complete.
    pub(crate) fn resume_command(&self) -> Option<String> {
        (self.ending() != Ending::Completed).then(|| self.raised_limits().command(&self.summary.id))
    }

    /// Limits that should be enough to finish, in place of those that stopped the run.
    pub(crate) fn raised_limits(&self) -> NewLimits {
        let (summary, mut raised) = (&self.summary, NewLimits::default());
        match &self.result {
            Err(Stop::TooManyAgents(limit)) => {
                raised.max_agents = Some(limit.saturating_mul(2).max(summary.asked()));
            }
            // The children that failed run again first, and may all fail again.
            Err(Stop::TooManyFailures(limit)) => raised.max_failures = Some(limit + summary.failure_count()),
            Err(Stop::OverBudget(Overrun { max_tokens, max_cost, needed, .. })) => {
                let done = (summary.ended() as f64 + summary.half_done as f64 / 2.0).max(0.5);
                let factor = (summary.asked() as f64 / done * MARGIN).max(2.0);
                raised.max_tokens = max_tokens.map(|_| round(needed.tokens as f64 * factor) as u64);
                raised.max_cost = max_cost.map(|_| round(needed.cost * factor));
            }
            _ => {}
        }
        raised
    }
}

/// To two significant digits. Going through text leaves no tail such as that of `0.1 * 3.0`.
fn round(number: f64) -> f64 {
    format!("{number:.1e}").parse().unwrap_or(number)
}
