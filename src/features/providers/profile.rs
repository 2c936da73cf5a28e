//! The user's config for one provider, applied on top of the built-in entry of the same name.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;

use super::catalog::{BUILT_IN, Entry};
use super::compat::Compat;
use super::model::{Modality, ModelEntry};
use crate::agent::Host;
use crate::llm::{Budgets, Dialect, Endpoint, Model, ModelInfo, Provider, Quirks, Retention, RetryPolicy};
use crate::services;

const CONTEXT_WINDOW: u64 = 262_144;
const MAX_TOKENS: u64 = 32_000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[schemars(rename = "Profile")]
pub(super) struct ProviderConfig {
    /// The variable that holds the key. Without it a server of your own gets none.
    api_key_env: Option<String>,
    /// A label for dsh's model picker.
    #[serde(rename = "displayName")]
    _display_name: Option<String>,
    api: Option<Api>,
    #[serde(rename = "baseURL")]
    base_url: Option<String>,
    headers: BTreeMap<String, String>,
    /// When given, other models are refused.
    models: Vec<ModelEntry>,
    model_overrides: BTreeMap<String, ModelEntry>,
    compat: Compat,
    default_context_window: Option<NonZeroU64>,
    default_max_tokens: Option<NonZeroU64>,
    default_input: Option<Vec<Modality>>,
    /// The effort of a request that names none.
    reasoning: Option<String>,
    thinking_budgets: Option<Budgets>,
    cache_retention: Option<Retention>,
    #[serde(rename = "transport")]
    _transport: Option<Transport>,
    /// How long the provider may take to begin its answer.
    timeout_ms: Option<NonZeroU64>,
    stream_idle_timeout_ms: Option<NonZeroU64>,
    retry_policy: RetryPolicy,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Api {
    OpenaiCompletions,
    AnthropicMessages,
}

/// Both mean server-sent events.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Transport {
    Sse,
    Auto,
}

impl ProviderConfig {
    pub(super) fn build(self, name: &str, host: &Host) -> anyhow::Result<Provider> {
        ensure!(!name.is_empty() && !name.contains('/'), "a provider needs a name with no slash in it");
        let entry = BUILT_IN.iter().find(|entry| entry.name == name);
        let address = self.base_url.as_deref().or(entry.map(|entry| entry.base_url));
        let address = address.context("it is not built in, so it needs `baseURL` and `api`")?;
        let variable = self.api_key_env.as_deref().or(entry.map(|entry| entry.key));
        let fallback = self.fallback(entry)?;
        let endpoint = Endpoint {
            base_url: super::base_url(address)?,
            key: variable.map(|variable| super::key(host, variable)).transpose()?,
            signer: None,
            headers: self.headers()?,
            idle_timeout: super::idle_timeout(self.stream_idle_timeout_ms),
            answer_timeout: self.timeout_ms.map(|millis| Duration::from_millis(millis.get())),
            only_listed: !self.models.is_empty(),
            models: models(self.models, self.model_overrides, &fallback)?,
            fallback,
            http: services::http(host),
        };
        Ok(Provider::new(name, Arc::new(endpoint), self.retry_policy))
    }

    fn fallback(&self, entry: Option<&Entry>) -> anyhow::Result<Model> {
        let plain = self.api.map(|api| match api {
            Api::OpenaiCompletions => Quirks::COMPATIBLE,
            Api::AnthropicMessages => Quirks::MESSAGES,
        });
        let own =
            entry.map(|entry| entry.quirks).filter(|own| plain.is_none_or(|it| it.dialect == own.dialect));
        let mut quirks =
            own.or(plain).context("add `api: openai-completions` or `api: anthropic-messages`")?;
        if quirks.dialect == Dialect::Messages {
            quirks.retention = self.cache_retention.unwrap_or(quirks.retention);
        } else {
            let only = "applies only to `api: anthropic-messages`; remove it";
            ensure!(self.thinking_budgets.is_none(), "thinkingBudgets {only}");
            ensure!(self.cache_retention != Some(Retention::Long), "`cacheRetention: long` {only}");
        }
        let usual_window = entry.map_or(CONTEXT_WINDOW, |entry| entry.context_window);
        let context_window = self.default_context_window.map_or(usual_window, NonZeroU64::get);
        let info = ModelInfo {
            id: String::new(),
            context_window,
            max_tokens: self.default_max_tokens.map_or(MAX_TOKENS.min(context_window / 4), NonZeroU64::get),
            takes_images: match &self.default_input {
                Some(input) => input.contains(&Modality::Image),
                None => entry.is_some_and(|entry| entry.takes_images),
            },
        };
        Ok(Model {
            info,
            quirks: self.compat.apply(quirks)?,
            efforts: None,
            default_effort: self.reasoning.clone(),
            budgets: self.thinking_budgets.unwrap_or_default(),
            sends_max_tokens: quirks.dialect == Dialect::Messages,
        })
    }

    fn headers(&self) -> anyhow::Result<HeaderMap> {
        let header = |(name, value): (&String, &String)| {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            parsed.with_context(|| format!("the header {name:?} has a character that HTTP does not allow"))
        };
        self.headers.iter().map(header).collect()
    }
}

fn models(
    listed: Vec<ModelEntry>,
    mut entries: BTreeMap<String, ModelEntry>,
    fallback: &Model,
) -> anyhow::Result<Vec<Model>> {
    ensure!(listed.is_empty() || entries.is_empty(), "move the entries of `modelOverrides` into `models`");
    ensure!(entries.values().all(|entry| entry.id.is_none()), "in `modelOverrides` the key is the `id`");
    for entry in listed {
        let id = entry.id.clone().context("every entry of `models` needs an `id`")?;
        if entries.insert(id.clone(), entry).is_some() {
            bail!("the model `{id}` is listed twice");
        }
    }
    let build =
        |(id, entry): (String, ModelEntry)| entry.build(&id, fallback).context(format!("model `{id}`"));
    entries.into_iter().map(build).collect()
}
