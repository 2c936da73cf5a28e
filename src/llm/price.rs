//! What a model's tokens cost.

use serde::Serialize;

use super::Usage;

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rates {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Price {
    pub rates: Rates,
    /// A request whose prompt has more than this many tokens is charged at these rates throughout.
    pub long_prompt: Option<(u64, Rates)>,
}

impl Price {
    /// The dollars that one request costs. Price each request and add up, since a long prompt may cost more.
    pub(crate) fn of(&self, usage: &Usage) -> f64 {
        let long = self.long_prompt.filter(|&(tokens, _)| usage.prompt() > tokens);
        let rates = long.map_or(self.rates, |(_, rates)| rates);
        let parts = [
            (usage.input_tokens, rates.input),
            (usage.output_tokens, rates.output),
            (usage.cache_read_tokens, rates.cache_read),
            (usage.cache_write_tokens, rates.cache_write),
        ];
        parts.iter().map(|&(tokens, rate)| tokens as f64 * rate).sum::<f64>() / 1e6
    }
}
