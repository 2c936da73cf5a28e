//! The limits that a run which stopped at one needs in order to go on.

use std::io;

use super::Fold;
use crate::workflow::NewLimits;

impl Fold {
    /// Refuses limits that leave out the one that stopped the run, since it would stop again at once. Failures are
    /// counted afresh in each attempt, so their limit may stay.
    pub(crate) fn check_raised(&self, given: &NewLimits) -> io::Result<()> {
        let NewLimits { max_agents, max_tokens, max_cost, .. } = self.raise;
        let is_left_out = max_agents.is_some() && given.max_agents.is_none()
            || max_tokens.is_some() && given.max_tokens.is_none()
            || max_cost.is_some() && given.max_cost.is_none();
        if !is_left_out {
            return Ok(());
        }
        let (id, flags) = (&self.folder.id, self.raise.flags().join(" "));
        Err(io::Error::other(format!(
            "the run `{id}` stopped at a limit, so it needs a higher one, such as {flags}"
        )))
    }

    /// A journal of version 1 suggests no limit, and knows only those on tokens and agents.
    pub(super) fn doubled_limit(&self) -> NewLimits {
        let (spent, none) = (self.bill.spent.usage.total(), NewLimits::default());
        match self.limits.max_tokens {
            Some(limit) if spent >= limit => NewLimits { max_tokens: Some(spent.saturating_mul(2)), ..none },
            _ => {
                NewLimits { max_agents: self.limits.max_agents.map(|limit| limit.saturating_mul(2)), ..none }
            }
        }
    }
}
