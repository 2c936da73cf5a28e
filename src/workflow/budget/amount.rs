//! Tokens and dollars, held against the limits of a run.

use std::fmt;
use std::ops::Add;

use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

use crate::workflow::RunLimits;
use crate::workflow::spending::{Spending, dollars};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Amount {
    pub tokens: u64,
    /// Zero for a model with no price, which is allowed only if the cost has no limit.
    pub cost: f64,
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens.saturating_add(other.tokens), cost: self.cost + other.cost }
    }
}

impl From<Spending> for Amount {
    fn from(spending: Spending) -> Self {
        Self { tokens: spending.usage.total(), cost: spending.cost.unwrap_or_default() }
    }
}

/// The limits that a request would pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overrun {
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    /// What the run would have used after that request.
    pub needed: Amount,
    /// Some of that is for requests that were cut off, which no report counts.
    counts_cut_off: bool,
}

impl Overrun {
    pub(super) fn of(needed: Amount, cut_off: Amount, limits: &RunLimits) -> Option<Self> {
        let (needed, counts_cut_off) = (needed + cut_off, cut_off.tokens > 0);
        let max_tokens = limits.tokens.filter(|limit| needed.tokens > *limit);
        let max_cost = limits.cost.filter(|limit| needed.cost > *limit);
        (max_tokens.is_some() || max_cost.is_some()).then_some(Self {
            max_tokens,
            max_cost,
            needed,
            counts_cut_off,
        })
    }
}

impl fmt::Display for Overrun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cost = self.max_cost.map(|limit| (dollars(limit), "--max-cost"));
        let tokens = self.max_tokens.map(|limit| (format!("{} tokens", HumanCount(limit)), "--max-tokens"));
        let (limits, flags): (Vec<_>, Vec<_>) = cost.into_iter().chain(tokens).unzip();
        let (limits, flags) = (limits.join(" and "), flags.join(" and "));
        let cut_off = if self.counts_cut_off { ", counting those that were cut off" } else { "" };
        write!(f, "the next request would take the run past its {limits}{cut_off}; raise {flags}")
    }
}
