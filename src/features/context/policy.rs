//! The compaction config, and the effective settings for one model.

use std::num::NonZeroU64;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::meter::ContextUsage;
use crate::llm::Route;

const THRESHOLD_RATIO: f64 = 0.8;
const RETAIN_RATIO: f64 = 0.16;

/// The row's config. Each of its `modelPolicies` has the same keys, and names a `provider` and a `model`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct CompactionConfig {
    /// `false` leaves only `/compact`.
    pub(super) auto: Option<bool>,
    /// The part of the window at which compaction starts.
    threshold_ratio: Option<f64>,
    /// Kept free, besides the room for output.
    headroom_tokens: Option<u64>,
    /// The part of the window that the newest messages keep, word for word.
    retain_ratio: Option<f64>,
    retain_tokens: Option<u64>,
    summarization_provider: Option<String>,
    summarization_model: Option<String>,
    /// The output limit of a summary.
    max_tokens: Option<NonZeroU64>,
    compaction_retries: Option<u32>,
    max_overflow_retries: Option<u32>,
    #[serde(default)]
    model_policies: Vec<CompactionConfig>,
    /// Only in `modelPolicies`.
    provider: Option<String>,
    /// Only in `modelPolicies`.
    model: Option<String>,
}

impl CompactionConfig {
    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.provider.is_none() && self.model.is_none(),
            "provider and model belong in an entry of modelPolicies"
        );
        Policy([self, self]).check()?;
        for (index, entry) in self.model_policies.iter().enumerate() {
            let check = || {
                let (provider, model) = (&entry.provider, &entry.model);
                ensure!(provider.is_some() && model.is_some(), "give both provider and model");
                ensure!(
                    entry.auto.is_none() && entry.model_policies.is_empty(),
                    "auto and modelPolicies belong at the top of the config"
                );
                let is_same = |other: &Self| other.provider == *provider && other.model == *model;
                ensure!(!self.model_policies[..index].iter().any(is_same), "this model is listed twice");
                Policy([entry, self]).check()
            };
            check().with_context(|| format!("modelPolicies[{index}]"))?;
        }
        Ok(())
    }

    pub(super) fn policy(&self, route: &Route) -> Policy<'_> {
        let is_for_route = |entry: &&Self| {
            entry.provider.as_ref() == Some(&route.provider) && entry.model.as_ref() == Some(&route.model)
        };
        Policy([self.model_policies.iter().find(is_for_route).unwrap_or(self), self])
    }
}

/// The settings for one model: its `modelPolicies` entry, falling back to the top-level config.
#[derive(Clone, Copy)]
pub(super) struct Policy<'a>([&'a CompactionConfig; 2]);

enum Retain {
    Ratio(f64),
    Tokens(u64),
}

impl<'a> Policy<'a> {
    fn get<T>(self, key: impl Fn(&'a CompactionConfig) -> Option<T>) -> Option<T> {
        self.0.into_iter().find_map(key)
    }

    fn check(self) -> anyhow::Result<()> {
        let ([own, _], threshold) = (self.0, self.threshold_ratio());
        ensure!(threshold > 0.0 && threshold <= 1.0, "thresholdRatio must be above 0 and at most 1");
        ensure!(
            own.retain_ratio.is_none() || own.retain_tokens.is_none(),
            "give retainRatio or retainTokens, not both"
        );
        if let Retain::Ratio(ratio) = self.retain() {
            ensure!(
                ratio > 0.0 && ratio < threshold,
                "retainRatio ({ratio}) must be above 0 and less than thresholdRatio ({threshold})"
            );
        }
        let is_given = |name: &Option<String>| name.as_ref().is_some_and(|name| !name.is_empty());
        ensure!(
            is_given(&own.summarization_provider) == is_given(&own.summarization_model),
            "give summarizationProvider and summarizationModel together"
        );
        Ok(())
    }

    fn threshold_ratio(self) -> f64 {
        self.get(|config| config.threshold_ratio).unwrap_or(THRESHOLD_RATIO)
    }

    fn retain(self) -> Retain {
        self.get(|config| config.retain_tokens.map(Retain::Tokens).or(config.retain_ratio.map(Retain::Ratio)))
            .unwrap_or(Retain::Ratio(RETAIN_RATIO))
    }

    pub(super) fn threshold(self, reading: ContextUsage) -> u64 {
        let by_ratio = (reading.context_window as f64 * self.threshold_ratio()) as u64;
        let headroom = self.get(|config| config.headroom_tokens).unwrap_or(0);
        by_ratio.min(input_room(reading).saturating_sub(headroom))
    }

    pub(super) fn retained(self, reading: ContextUsage) -> u64 {
        match self.retain() {
            Retain::Ratio(ratio) => (input_room(reading) as f64 * ratio) as u64,
            Retain::Tokens(tokens) => tokens,
        }
    }

    /// The route that summarises a conversation on `route`.
    pub(super) fn summariser(self, route: &Route) -> Route {
        let named = self
            .get(|config| config.summarization_provider.as_ref().zip(config.summarization_model.as_ref()))
            .filter(|(provider, _)| !provider.is_empty());
        let mut route = match named {
            Some((provider, model)) => {
                Route { provider: provider.clone(), model: model.clone(), ..Route::default() }
            }
            None => Route { stop: Vec::new(), ..route.clone() },
        };
        route.max_tokens = self.get(|config| config.max_tokens).map(NonZeroU64::get);
        route
    }

    pub(super) fn retries(self) -> u32 {
        self.get(|config| config.compaction_retries).unwrap_or(1)
    }

    pub(super) fn overflow_retries(self) -> u32 {
        self.get(|config| config.max_overflow_retries).unwrap_or(1)
    }
}

/// The tokens left for input. An output limit as large as the window must be meant for another model, so it is ignored.
fn input_room(ContextUsage { context_window, max_tokens, .. }: ContextUsage) -> u64 {
    if max_tokens < context_window { context_window - max_tokens } else { context_window }
}
