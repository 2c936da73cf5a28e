//! The `cost` of a model in the settings.

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::llm::{Price, Rates};

/// Dollars per million tokens.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Cost {
    input: Option<f64>,
    output: Option<f64>,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
}

impl Cost {
    /// A figure that is left out comes from `listed`. Failing that, cached input costs what other input does.
    pub(crate) fn over(self, listed: Option<Price>) -> anyhow::Result<Price> {
        let Self { input, output, cache_read, cache_write } = self;
        let figures =
            [("input", input), ("output", output), ("cacheRead", cache_read), ("cacheWrite", cache_write)];
        for (name, figure) in figures {
            ensure!(
                figure.is_none_or(|dollars| dollars.is_finite() && dollars >= 0.0),
                "cost.{name} is in dollars per million tokens, and must be a number from 0 up"
            );
        }
        let listed = listed.map(|price| price.rates);
        let needed = "qdsh knows no price for this model, so `cost` needs both `input` and `output`";
        let input = input.or(listed.map(|rates| rates.input)).context(needed)?;
        let rates = Rates {
            input,
            output: output.or(listed.map(|rates| rates.output)).context(needed)?,
            cache_read: cache_read.or(listed.map(|rates| rates.cache_read)).unwrap_or(input),
            cache_write: cache_write.or(listed.map(|rates| rates.cache_write)).unwrap_or(input),
        };
        Ok(Price { rates, long_prompt: None })
    }
}
