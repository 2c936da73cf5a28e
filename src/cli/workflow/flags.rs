//! The flags that `run` and `resume` share.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use crate::base::Problem;
use crate::workflow::{BranchOptions, CommandLine, RunCommand, RunLimits, parse_dollars};

#[derive(clap::Args)]
pub(super) struct BranchFlags {
    /// Move the branch only to commits on which this command passes
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Run this once in each worktree, to install what the checks need
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,
}

impl BranchFlags {
    pub(super) fn check(&self) -> Option<RunCommand> {
        self.check.clone().map(from_user)
    }

    pub(super) fn setup(&self) -> Option<RunCommand> {
        self.setup.clone().map(from_user)
    }

    pub(super) fn on(&self, branch: Option<String>) -> Result<Option<BranchOptions>, Problem> {
        if branch.is_none() && (self.check.is_some() || self.setup.is_some()) {
            let fix = "add --branch NAME, or give each child a `check` in the script";
            return Err(Problem::new("--check and --setup are for a run on a branch").fix(fix));
        }
        Ok(branch.map(|name| BranchOptions { name, check: self.check(), setup: self.setup(), base: None }))
    }
}

fn from_user(script: String) -> RunCommand {
    RunCommand { command: CommandLine::Script(script), guarded: false }
}

#[derive(clap::Args)]
pub(super) struct LimitFlags {
    /// Children at once [default: 16]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Children in all [default: 1000]
    #[arg(long, value_name = "N")]
    max_agents: Option<NonZeroUsize>,
    /// Stop before the run spends more than this many tokens, in and out
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
    /// Stop before the run costs more than this
    #[arg(long, value_name = "DOLLARS", value_parser = dollars, allow_negative_numbers = true)]
    max_cost: Option<f64>,
    /// Start no child once this many have failed
    #[arg(long, value_name = "N")]
    max_failures: Option<NonZeroUsize>,
    /// Fail a child that has not answered after this many requests, unless its call gives `maxSteps`
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU32>,
    /// Stop a check, a set-up or a script's command after this long [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    check_timeout: Option<NonZeroU32>,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    parse_dollars(text).ok_or("give dollars above 0, such as 5 or 0.25")
}

impl LimitFlags {
    pub(super) fn over(&self, limits: RunLimits) -> RunLimits {
        let agents = self.max_agents.map_or(limits.agents, NonZeroUsize::get);
        RunLimits {
            width: self.concurrency.map_or(limits.width, NonZeroUsize::get),
            agents,
            tokens: self.max_tokens.map(NonZeroU64::get).or(limits.tokens),
            cost: self.max_cost.or(limits.cost),
            failures: self.max_failures.map(NonZeroUsize::get).or(limits.failures),
            // Raising `--max-agents` raises the item limit too, so that a script can fan out that far.
            items: self.max_agents.map_or(limits.items, |_| limits.items.max(agents)),
            steps: self.max_steps.map(NonZeroU32::get).or(limits.steps),
            check_timeout_ms: self
                .check_timeout
                .map_or(limits.check_timeout_ms, |seconds| u64::from(seconds.get()) * 1000),
            ..limits
        }
    }
}
