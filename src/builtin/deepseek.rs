//! DeepSeek's own API as a provider.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use schemars::JsonSchema;
use serde::Deserialize;

use super::shell::KeyName;
use super::{Feature, Mount};
use crate::llm::{Endpoint, Key, ModelInfo, Provider, Quirks, RetryPolicy};

pub(super) const PROVIDER: &str = "deepseek-official";
pub(super) const DEFAULT_MODEL: &str = "deepseek-flash";
const BASE_URL: &str = "https://api.deepseek.com";
/// Each model, and whether it takes images.
const MODELS: [(&str, bool); 3] =
    [(DEFAULT_MODEL, true), ("deepseek-v4-flash", true), ("deepseek-v4-pro", false)];

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(super) struct DeepSeek {
    /// Takes the place of `DEEPSEEK_BASE_URL`.
    #[serde(rename = "baseURL")]
    base_url: Option<String>,
    api_key_env: String,
    thinking: Thinking,
    reasoning_effort: String,
    max_tokens: u64,
    default_context_window: u64,
    stream_idle_timeout_ms: Option<NonZeroU64>,
    retry_policy: RetryPolicy,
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
            api_key_env: "DEEPSEEK_API_KEY".to_owned(),
            thinking: Thinking::Enabled,
            reasoning_effort: "high".to_owned(),
            max_tokens: 256_000,
            default_context_window: 1_000_000,
            stream_idle_timeout_ms: None,
            retry_policy: RetryPolicy::default(),
        }
    }
}

impl Feature for DeepSeek {
    const NAME: &'static str = "@deepseek-ai/dsh-llm-deepseek";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let env = at.host.env.clone();
        let address = self.base_url.as_deref().or(env.var("DEEPSEEK_BASE_URL")).unwrap_or(BASE_URL);
        let base_url = address.parse().with_context(|| format!("the base URL `{address}` is not valid"))?;
        let info = |(id, takes_images): (&str, bool)| ModelInfo {
            id: id.to_owned(),
            context_window: self.default_context_window,
            max_tokens: self.max_tokens,
            takes_images,
        };
        let variable = self.api_key_env.clone();
        let endpoint = Endpoint {
            base_url,
            key: Key {
                variable: variable.clone(),
                required: true,
                lookup: Arc::new(move || env.var(&variable).map(str::to_owned)),
            },
            quirks: Quirks::DEEPSEEK,
            idle_timeout: Duration::from_millis(self.stream_idle_timeout_ms.map_or(300_000, NonZeroU64::get)),
            default_effort: Some(match self.thinking {
                Thinking::Enabled => self.reasoning_effort.clone(),
                Thinking::Disabled => "off".to_owned(),
            }),
            models: MODELS.map(info).into(),
            fallback: info(("", false)),
            http: at.host.scope.state(),
        };
        at.host.scope.add(KeyName(self.api_key_env));
        at.scope.add(Arc::new(Provider::new(PROVIDER, Arc::new(endpoint), self.retry_policy)));
        Ok(())
    }
}
