//! The user's config for one provider, applied on top of the catalogue's row of the same name.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Services;
use super::catalog::Listed;
use super::compat::Compat;
use super::inherited::Inherited;
use super::model::{Modality, ModelEntry, nearest_efforts};
use super::platform::{Given, Platform};
use crate::agent::Host;
use crate::llm::{
    Budgets, Caching, Dialect, Endpoint, Model, ModelInfo, Provider, Quirks, Retention, RetryPolicy,
};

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
    pub api: Option<Api>,
    /// Signs in as that cloud does, under any name and at any `baseURL`.
    pub platform: Option<Platform>,
    #[serde(rename = "baseURL")]
    pub base_url: Option<String>,
    headers: BTreeMap<String, String>,
    /// For Azure: the NAME of `https://NAME.openai.azure.com`.
    pub resource_name: Option<String>,
    /// For Azure: the `api-version`.
    pub api_version: Option<String>,
    /// For Azure: the name of each model's deployment.
    pub deployments: BTreeMap<String, String>,
    /// For Vertex AI: the Google Cloud project.
    pub project: Option<String>,
    /// For Vertex AI: a region, or `global`.
    pub location: Option<String>,
    /// For Bedrock: a profile of AWS's shared configuration.
    pub profile: Option<String>,
    /// For Bedrock: the AWS region.
    pub region: Option<String>,
    /// When given, other models are refused.
    models: Vec<ModelEntry>,
    model_overrides: BTreeMap<String, ModelEntry>,
    compat: Option<Compat>,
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

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Api {
    OpenaiCompletions,
    OpenaiResponses,
    AnthropicMessages,
    BedrockConverseStream,
}

impl Api {
    /// What any server of this protocol takes.
    pub(super) fn plain_quirks(self) -> Quirks {
        match self {
            Self::OpenaiCompletions => Quirks::COMPATIBLE,
            Self::OpenaiResponses => Quirks::RESPONSES,
            Self::AnthropicMessages => Quirks::MESSAGES,
            Self::BedrockConverseStream => Quirks::BEDROCK,
        }
    }
}

/// Both mean server-sent events.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Transport {
    Sse,
    Auto,
}

impl ProviderConfig {
    pub(super) fn build(self, name: &str, host: &Host, services: &Services) -> anyhow::Result<Provider> {
        ensure!(!name.is_empty() && !name.contains('/'), "a provider needs a name with no slash in it");
        if let Some(variable) = &self.api_key_env {
            super::key(host, variable)?;
        }
        let mut provider =
            Provider::new(name, Arc::new(self.endpoint(name, services)?), self.retry_policy.clone());
        provider.is_gateway = self.is_gateway(name);
        Ok(provider)
    }

    pub(super) fn is_gateway(&self, name: &str) -> bool {
        self.base_url.is_some() || name == "openrouter"
    }

    pub(super) fn has_compat(&self) -> bool {
        self.compat.is_some()
            || self.models.iter().chain(self.model_overrides.values()).any(|it| it.compat.is_some())
    }

    pub(super) fn endpoint(&self, name: &str, services: &Services) -> anyhow::Result<Endpoint> {
        let inherited = Inherited::by(self, name)?;
        self.check_platform_keys(inherited.platform)?;
        let base_url = self.base_url.as_deref().or(inherited.address).map(super::base_url).transpose()?;
        let key = self.api_key_env.as_deref().or(inherited.key).map(|variable| services.key(variable));
        let (base_url, key, signer) = match inherited.platform {
            Some(platform) => {
                let connection = platform.connect(Given { services, config: self, base_url, key });
                (connection.base_url, None, Some(connection.signer))
            }
            None => (base_url.context("it is not built in, so it needs `baseURL` and `api`")?, key, None),
        };
        let fallback = self.model(&inherited, None)?;
        Ok(Endpoint {
            base_url,
            key,
            signer,
            headers: self.headers()?,
            idle_timeout: super::idle_timeout(self.stream_idle_timeout_ms),
            answer_timeout: self.timeout_ms.map(|millis| Duration::from_millis(millis.get())),
            only_listed: !self.models.is_empty(),
            models: self.models(&inherited, &fallback)?,
            fallback,
            http: services.http.clone(),
        })
    }

    /// The provider's settings applied to a model of the catalogue, or with `None` to any other model.
    fn model(&self, inherited: &Inherited, listed: Option<&Listed>) -> anyhow::Result<Model> {
        let mut quirks = inherited
            .quirks
            .or(self.api.map(Api::plain_quirks))
            .context("add `api: openai-completions`, `api: openai-responses` or `api: anthropic-messages`")?;
        if quirks == Quirks::OPENAI && self.base_url.is_none() {
            // Another server under the name `openai` may refuse the cache key.
            quirks.retention = Retention::Short;
        }
        quirks = self.compat.as_ref().map_or(quirks, |compat| compat.with_cache_format(quirks));
        let is_openai_like = matches!(quirks.dialect, Dialect::ChatCompletions | Dialect::Responses);
        ensure!(
            !is_openai_like || self.thinking_budgets.is_none(),
            "thinkingBudgets applies only to `api: anthropic-messages`; remove it"
        );
        if is_openai_like && quirks.caching == Caching::Unasked {
            ensure!(
                self.cache_retention != Some(Retention::Long),
                "`cacheRetention: long` applies only to a provider that is asked to cache; remove it"
            );
        } else {
            quirks.retention = self.cache_retention.unwrap_or(quirks.retention);
        }
        let details = inherited.details.as_ref();
        let mut info = listed.map_or_else(
            || ModelInfo {
                context_window: details.and_then(|row| row.context_window).unwrap_or(CONTEXT_WINDOW),
                max_tokens: MAX_TOKENS,
                takes_images: details.is_some_and(|row| row.takes_images),
                ..ModelInfo::default()
            },
            |listed| listed.info.clone(),
        );
        info.context_window = self.default_context_window.map_or(info.context_window, NonZeroU64::get);
        let usual_limit = info.max_tokens.min(MAX_TOKENS).min(info.context_window / 4);
        info.max_tokens = self.default_max_tokens.map_or(usual_limit, NonZeroU64::get);
        if let Some(input) = &self.default_input {
            info.takes_images = input.contains(&Modality::Image);
        }
        // Claude's cache of an hour is written at twice the input price.
        if let Some(price) = &mut info.price
            && quirks.retention == Retention::Long
            && info.id.contains("claude")
        {
            let long_prompt = price.long_prompt.as_mut().map(|(_, rates)| rates);
            for rates in [&mut price.rates].into_iter().chain(long_prompt) {
                rates.cache_write = 2.0 * rates.input;
            }
        }

        // What the catalogue says of requests holds only for the protocol that it names.
        let listed = listed.filter(|_| inherited.quirks.is_some());
        let usual_effort = details.filter(|_| inherited.quirks.is_some()).and_then(|row| row.default_effort);
        let usual_effort = listed.and_then(|listed| listed.default_effort).or(usual_effort);
        for compat in listed.map(|listed| &listed.compat).into_iter().chain(&self.compat) {
            quirks = compat.apply(quirks)?;
        }
        let fitted = listed.filter(|_| !inherited.keeps_efforts);
        let default_effort = self.reasoning.as_deref().or(usual_effort).map(str::to_owned);
        Ok(Model {
            efforts: fitted.map(|listed| nearest_efforts(&listed.info.efforts, listed.off_is_sent)),
            default_effort: default_effort.filter(|_| fitted.is_none() || !info.efforts.is_empty()),
            info,
            quirks,
            budgets: self.thinking_budgets.unwrap_or_default(),
            sends_max_tokens: quirks.dialect == Dialect::Messages
                || (quirks.dialect == Dialect::Converse && listed.is_some()),
        })
    }

    /// The user's entries, and then the rest of the catalogue's unless `models` is given.
    fn models(&self, inherited: &Inherited, fallback: &Model) -> anyhow::Result<Vec<Model>> {
        let overrides = &self.model_overrides;
        ensure!(
            self.models.is_empty() || overrides.is_empty(),
            "move the entries of `modelOverrides` into `models`"
        );
        ensure!(
            overrides.values().all(|entry| entry.id.is_none()),
            "in `modelOverrides` the key is the `id`"
        );
        let mut entries: BTreeMap<_, _> = overrides.iter().collect();
        for entry in &self.models {
            let id = entry.id.as_ref().context("every entry of `models` needs an `id`")?;
            ensure!(entries.insert(id, entry).is_none(), "the model `{id}` is listed twice");
        }
        let known = inherited.details.as_ref().map_or(&[][..], |details| &details.models);
        let mut models = Vec::new();
        for (&id, entry) in &entries {
            let base = match known.iter().find(|listed| listed.info.id == *id) {
                Some(listed) => self.model(inherited, Some(listed))?,
                None => fallback.clone(),
            };
            models.push(entry.build(id, base).with_context(|| format!("model `{id}`"))?);
        }
        for listed in known.iter().filter(|it| self.models.is_empty() && !entries.contains_key(&it.info.id)) {
            models.push(self.model(inherited, Some(listed))?);
        }
        Ok(models)
    }

    fn check_platform_keys(&self, platform: Option<Platform>) -> anyhow::Result<()> {
        for (key, is_set, owner) in [
            ("resourceName", self.resource_name.is_some(), Platform::Azure),
            ("apiVersion", self.api_version.is_some(), Platform::Azure),
            ("deployments", !self.deployments.is_empty(), Platform::Azure),
            ("project", self.project.is_some(), Platform::Vertex),
            ("location", self.location.is_some(), Platform::Vertex),
            ("profile", self.profile.is_some(), Platform::Bedrock),
            ("region", self.region.is_some(), Platform::Bedrock),
        ] {
            let name = || format!("{owner:?}").to_lowercase();
            ensure!(!is_set || platform == Some(owner), "`{key}` applies only to `platform: {}`", name());
        }
        ensure!(
            self.resource_name.is_none() || self.base_url.is_none(),
            "set `resourceName` or `baseURL`, not both"
        );
        Ok(())
    }

    fn headers(&self) -> anyhow::Result<HeaderMap> {
        let header = |(name, value): (&String, &String)| {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            parsed.with_context(|| format!("the header {name:?} has a character that HTTP does not allow"))
        };
        self.headers.iter().map(header).collect()
    }
}
