//! The user's config for one model.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use anyhow::{bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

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
    compat: Compat,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected false, or a map from each effort to what is sent for it")]
enum Efforts {
    Any(bool),
    Levels(BTreeMap<String, Option<String>>),
}

impl ModelEntry {
    pub(super) fn build(self, id: &str, fallback: &Model) -> anyhow::Result<Model> {
        let mut model = Model { quirks: self.compat.apply(fallback.quirks)?, ..fallback.clone() };
        let info = &mut model.info;
        info.id = id.to_owned();
        info.context_window = self.context_window.map_or(info.context_window, NonZeroU64::get);
        info.max_tokens =
            self.max_tokens.map_or(info.max_tokens.min(info.context_window / 4), NonZeroU64::get);
        if !self.input.is_empty() {
            info.takes_images = self.input.contains(&Modality::Image);
        }
        model.sends_max_tokens |= self.max_tokens.is_some();
        match self.reasoning_efforts {
            None => {}
            Some(Efforts::Any(false)) => {
                (model.efforts, model.default_effort) = (Some(vec![("off".to_owned(), None)]), None)
            }
            Some(Efforts::Levels(levels)) if !levels.is_empty() => {
                for (level, sent) in &levels {
                    ensure!(LEVELS.contains(&&**level), "`{level}` is no effort; use {}", LEVELS.join(", "));
                    ensure!(sent.is_some() || level == "off", "the effort `{level}` needs a value to send");
                }
                model.efforts = Some(levels.into_iter().collect());
            }
            Some(_) => bail!("reasoningEfforts is false, or a map such as {{ high: high }}"),
        }
        Ok(model)
    }
}
