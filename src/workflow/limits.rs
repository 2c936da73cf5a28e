//! The limits of a run, and the command that resumes it under higher ones.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::agent::Service;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RunLimits {
    /// The most children that run at once. They mostly wait on the network, so this is unrelated to the core count.
    pub width: usize,
    pub agents: usize,
    /// Tokens in and out, over all attempts.
    pub tokens: Option<u64>,
    /// Dollars, over all attempts.
    pub cost: Option<f64>,
    /// Failures in one attempt.
    pub failures: Option<usize>,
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
            cost: None,
            failures: None,
            items: 4096,
            steps: None,
            check_timeout_ms: 1_800_000,
            spin: Duration::from_secs(5),
        }
    }
}

impl RunLimits {
    pub(crate) fn check_timeout(&self) -> Duration {
        Duration::from_millis(self.check_timeout_ms)
    }
}

impl Service for RunLimits {
    const NAME: &'static str = "workflowEngine";
}

/// The limits to change when a run is resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct NewLimits {
    pub max_agents: Option<usize>,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    pub max_failures: Option<usize>,
}

impl From<RunLimits> for NewLimits {
    fn from(RunLimits { agents, tokens, cost, failures, .. }: RunLimits) -> Self {
        Self { max_agents: Some(agents), max_tokens: tokens, max_cost: cost, max_failures: failures }
    }
}

impl NewLimits {
    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn flags(&self) -> Vec<String> {
        let flags = [
            ("--max-agents", self.max_agents.map(|limit| limit.to_string())),
            ("--max-tokens", self.max_tokens.map(|limit| limit.to_string())),
            ("--max-cost", self.max_cost.map(|limit| limit.to_string())),
            ("--max-failures", self.max_failures.map(|limit| limit.to_string())),
        ];
        flags.into_iter().filter_map(|(flag, limit)| Some([flag.to_owned(), limit?])).flatten().collect()
    }

    /// What to give `qdsh` to resume the run `id`. None needs quotes in a shell.
    pub(crate) fn arguments(&self, id: &str) -> Vec<String> {
        ["workflow", "resume", id].map(str::to_owned).into_iter().chain(self.flags()).collect()
    }

    pub(super) fn command(&self, id: &str) -> String {
        format!("qdsh {}", self.arguments(id).join(" "))
    }
}
