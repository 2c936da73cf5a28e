//! DeepSeek's own API as a provider.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use anyhow::Context;
use reqwest::header::HeaderMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::providers::{self, Cost, Modality, catalog};
use super::{Feature, Mount};
use crate::llm::{Budgets, Endpoint, Model, ModelInfo, Provider, Quirks, RetryPolicy};
use crate::services;
use crate::services::defaults::DEFAULT_PROVIDER;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(super) struct DeepSeek {
    /// Takes the place of `DEEPSEEK_BASE_URL`.
    #[serde(rename = "baseURL")]
    base_url: Option<String>,
    /// `DEEPSEEK_API_KEY` by default.
    api_key_env: Option<String>,
    thinking: Thinking,
    reasoning_effort: String,
    max_tokens: u64,
    /// Takes the place of the catalogue's figures.
    default_context_window: Option<u64>,
    stream_idle_timeout_ms: Option<NonZeroU64>,
    retry_policy: RetryPolicy,
    /// Takes the place of the usual list. Other names are still sent.
    models: Option<Vec<Listed>>,
    model_overrides: BTreeMap<String, Listed>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Listed {
    id: Option<String>,
    context_window: Option<NonZeroU64>,
    max_tokens: Option<NonZeroU64>,
    input_modalities: Option<Vec<Modality>>,
    cost: Option<Cost>,
    // Labels for dsh's model picker.
    #[serde(rename = "name")]
    _name: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Thinking {
    Enabled,
    Disabled,
}

impl Default for DeepSeek {
    fn default() -> Self {
        Self {
            base_url: None,
            api_key_env: None,
            thinking: Thinking::Enabled,
            reasoning_effort: "high".to_owned(),
            max_tokens: 256_000,
            default_context_window: None,
            stream_idle_timeout_ms: None,
            retry_policy: RetryPolicy::default(),
            models: None,
            model_overrides: BTreeMap::new(),
        }
    }
}

impl Feature for DeepSeek {
    const NAME: &'static str = "@deepseek-ai/dsh-llm-deepseek";
    const UNUSED: &'static [&'static str] = &[
        "maxRequestFilesBytes",
        "maxInlineRequestImageBytes",
        "maxImagesPerRequest",
        "imageOffloadByteQuantum",
        "inlineImageOffloadByteQuantum",
        "imageOffloadCountQuantum",
        "filesApiTimeoutMs",
        "fileExpiresAfterSeconds",
        "fileRefreshMarginSeconds",
        "fileQuotaCleanupBatch",
        "modelsTimeoutMs",
        "modelsMaxAgeMs",
    ];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let row = catalog::row(DEFAULT_PROVIDER).context("the catalogue lacks DeepSeek")?;
        let details = row.details()?;
        let address = self.base_url.as_deref().or(at.host.env.var("DEEPSEEK_BASE_URL")).or(row.address);
        let base_url = providers::base_url(address.unwrap_or_default())?;
        let is_gateway = base_url.origin() != providers::base_url(row.address.unwrap_or_default())?.origin();
        let variable = self.api_key_env.as_deref().or(row.key).unwrap_or_default();
        let speaks_messages = base_url.path().trim_end_matches('/').ends_with("/anthropic");
        let fallback = Model {
            info: ModelInfo {
                context_window: self.default_context_window.or(details.context_window).unwrap_or_default(),
                max_tokens: self.max_tokens,
                ..ModelInfo::default()
            },
            quirks: if speaks_messages { Quirks::DEEPSEEK_MESSAGES } else { Quirks::DEEPSEEK },
            efforts: None,
            default_effort: Some(match self.thinking {
                Thinking::Enabled => self.reasoning_effort.clone(),
                Thinking::Disabled => "off".to_owned(),
            }),
            budgets: Budgets::default(),
            sends_max_tokens: true,
        };
        let endpoint = Endpoint {
            base_url,
            key: Some(providers::key(at.host, variable)?),
            signer: None,
            headers: HeaderMap::new(),
            idle_timeout: providers::idle_timeout(self.stream_idle_timeout_ms),
            answer_timeout: None,
            models: self.models(&details.models, &fallback)?,
            fallback,
            only_listed: false,
            http: services::http(at.host),
        };
        let mut provider = Provider::new(DEFAULT_PROVIDER, Arc::new(endpoint), self.retry_policy);
        provider.is_gateway = is_gateway;
        at.scope.add(Arc::new(provider));
        Ok(())
    }
}

impl DeepSeek {
    fn models(&self, known: &[catalog::Listed], fallback: &Model) -> anyhow::Result<Vec<Model>> {
        let usual = |known: &catalog::Listed| ModelInfo {
            context_window: self.default_context_window.unwrap_or(known.info.context_window),
            max_tokens: self.max_tokens,
            ..known.info.clone()
        };
        let mut infos = BTreeMap::new();
        if self.models.is_none() {
            infos.extend(known.iter().map(|known| (known.info.id.as_str(), usual(known))));
        }
        let listed = self.models.iter().flatten().map(|entry| (entry.id.as_ref(), entry));
        for (id, entry) in listed.chain(self.model_overrides.iter().map(|(id, entry)| (Some(id), entry))) {
            let Some(id) = id else { anyhow::bail!("every entry of `models` needs an `id`") };
            let info = infos.entry(id).or_insert_with(|| {
                // An entry of `models` says for itself whether the model takes images.
                let known = known.iter().find(|known| known.info.id == *id);
                known.map_or_else(
                    || fallback.info.clone(),
                    |it| ModelInfo { takes_images: false, ..usual(it) },
                )
            });
            info.context_window = entry.context_window.map_or(info.context_window, NonZeroU64::get);
            info.max_tokens = entry.max_tokens.map_or(info.max_tokens, NonZeroU64::get);
            if let Some(cost) = entry.cost {
                info.price = Some(cost.over(info.price).with_context(|| format!("model `{id}`"))?);
            }
            if let Some(input) = &entry.input_modalities {
                info.takes_images = input.contains(&Modality::Image);
            }
        }
        let model = |(id, info): (&str, _)| Model {
            info: ModelInfo { id: id.to_owned(), ..info },
            ..fallback.clone()
        };
        Ok(infos.into_iter().map(model).collect())
    }
}
