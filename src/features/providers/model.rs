//! The user's config for one model.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use anyhow::{bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Cost;
use super::compat::Compat;
use crate::llm::Model;

const LEVELS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Modality {
    Text,
    Image,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(super) struct ModelEntry {
    /// In `modelOverrides` the key is the id.
    pub id: Option<String>,
    /// A label for dsh's model picker.
    #[serde(rename = "name")]
    _name: Option<String>,
    context_window: Option<NonZeroU64>,
    max_tokens: Option<NonZeroU64>,
    input: Vec<Modality>,
    reasoning_efforts: Option<Efforts>,
    pub compat: Option<Compat>,
    cost: Option<Cost>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected false, or a map from each effort to what is sent for it")]
enum Efforts {
    Any(bool),
    Levels(BTreeMap<String, Option<String>>),
}

impl ModelEntry {
    pub(super) fn build(&self, id: &str, mut model: Model) -> anyhow::Result<Model> {
        if let Some(compat) = &self.compat {
            model.quirks = compat.apply(model.quirks)?;
        }
        let info = &mut model.info;
        info.id = id.to_owned();
        info.context_window = self.context_window.map_or(info.context_window, NonZeroU64::get);
        info.max_tokens =
            self.max_tokens.map_or(info.max_tokens.min(info.context_window / 4), NonZeroU64::get);
        info.output_limit = self.max_tokens.map(NonZeroU64::get).or(info.output_limit);
        if let Some(cost) = self.cost {
            info.price = Some(cost.over(info.price)?);
        }
        if !self.input.is_empty() {
            info.takes_images = self.input.contains(&Modality::Image);
        }
        model.sends_max_tokens |= self.max_tokens.is_some();
        match &self.reasoning_efforts {
            None => {}
            Some(Efforts::Any(false)) => {
                model.info.efforts.clear();
                (model.efforts, model.default_effort) = (Some(nearest_efforts(&[], false)), None);
            }
            Some(Efforts::Levels(levels)) if !levels.is_empty() => {
                for (level, sent) in levels {
                    ensure!(LEVELS.contains(&&**level), "`{level}` is no effort; use {}", LEVELS.join(", "));
                    ensure!(sent.is_some() || level == "off", "the effort `{level}` needs a value to send");
                }
                let named = LEVELS.into_iter().filter(|&level| levels.contains_key(level));
                model.info.efforts = named.map(str::to_owned).collect();
                model.efforts = Some(levels.clone().into_iter().collect());
            }
            Some(_) => bail!("reasoningEfforts is false, or a map such as {{ high: high }}"),
        }
        Ok(model)
    }
}

/// Maps every effort to the next one up that the model has, or to its highest. A model with none takes only `off`.
pub(super) fn nearest_efforts(own: &[String], off_is_sent: bool) -> Vec<(String, Option<String>)> {
    let Some(highest) = own.last() else { return vec![("off".to_owned(), None)] };
    let sent = |rank: usize| {
        let at_least = LEVELS[rank..].iter().find_map(|level| own.iter().find(|effort| effort == level));
        match at_least.unwrap_or(highest).as_str() {
            "off" => off_is_sent.then(|| "none".to_owned()),
            effort => Some(effort.to_owned()),
        }
    };
    LEVELS.iter().enumerate().map(|(rank, &level)| (level.to_owned(), sent(rank))).collect()
}
