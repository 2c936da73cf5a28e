//! What requests cost, in tokens and in dollars, and the words for it.

use std::ops::AddAssign;

use indicatif::HumanCount;
use serde::Serialize;

use crate::base::counted;
use crate::llm::{Price, Usage};

/// The sum of some requests.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spending {
    pub requests: usize,
    pub usage: Usage,
    /// In dollars. Unset if any of the requests went to a model with no price, since a part would pass for the whole.
    pub cost: Option<f64>,
    /// How many more dollars they would have cost with no cache. Writing to a cache can make this negative.
    pub cache_saved: f64,
}

impl Default for Spending {
    fn default() -> Self {
        Self { requests: 0, usage: Usage::default(), cost: Some(0.0), cache_saved: 0.0 }
    }
}

impl Spending {
    /// One request.
    pub(super) fn of(usage: Usage, price: Option<Price>) -> Self {
        let uncached =
            Usage { input_tokens: usage.prompt(), cache_read_tokens: 0, cache_write_tokens: 0, ..usage };
        Self {
            requests: 1,
            usage,
            cost: price.map(|price| price.of(&usage)),
            cache_saved: price.map_or(0.0, |price| price.of(&uncached) - price.of(&usage)),
        }
    }

    /// The tokens in a journal of version 1, which has no prices and no count of requests.
    pub(super) fn of_version_1(usage: Usage) -> Self {
        Self { usage, cost: (usage.total() == 0).then_some(0.0), ..Self::default() }
    }
}

impl AddAssign for Spending {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.usage += other.usage;
        self.cost = add_costs(self.cost, other.cost);
        self.cache_saved += other.cache_saved;
    }
}

/// A sum is unknown if either part is.
pub(crate) fn add_costs(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    Some(a? + b?)
}

/// The requests that `--reuse` saved, and what they would have cost.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Saved {
    pub requests: usize,
    pub tokens: u64,
    pub cost: Option<f64>,
}

impl Default for Saved {
    fn default() -> Self {
        Spending::default().into()
    }
}

impl From<Spending> for Saved {
    fn from(Spending { requests, usage, cost, .. }: Spending) -> Self {
        Self { requests, tokens: usage.total(), cost }
    }
}

/// A phrase for each of the provider's cache and `--reuse` that saved something.
pub(crate) fn describe_savings(cache: f64, reuse: Saved) -> impl Iterator<Item = String> {
    let cache = (cache > 0.0).then(|| format!("the cache saved {}", dollars(cache)));
    let reuse = (reuse.requests > 0).then(|| {
        let cost = reuse.cost.map(|cost| format!(" ({})", dollars(cost))).unwrap_or_default();
        format!(
            "reuse saved {} and {} tokens{cost}",
            counted(reuse.requests, "request"),
            HumanCount(reuse.tokens)
        )
    });
    cache.into_iter().chain(reuse)
}

/// To the cent, or to three significant digits under a dollar, since one child often costs less than a cent.
pub(crate) fn dollars(amount: f64) -> String {
    let decimals = (2.0 - amount.log10().floor()).clamp(2.0, 8.0) as usize;
    let text = format!("{:.decimals$}", amount.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    format!("${}.{:0<2}", HumanCount(whole.parse().unwrap_or(u64::MAX)), fraction.trim_end_matches('0'))
}

/// An amount above zero, with or without its `$`.
pub(crate) fn parse_dollars(text: &str) -> Option<f64> {
    let text = text.trim();
    let amount: f64 = text.strip_prefix('$').unwrap_or(text).parse().ok()?;
    (amount.is_finite() && amount > 0.0).then_some(amount)
}
