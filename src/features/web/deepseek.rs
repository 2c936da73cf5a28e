//! Search through DeepSeek: a Messages request in which the model uses the server's own search tool.

use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::ensure;
use async_trait::async_trait;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::provider_error;
use crate::agent::ToolError;
use crate::base::{Code, Http, transport};
use crate::features::{Feature, Mount, providers};
use crate::llm::{Key, refusal};
use crate::services;
use crate::services::defaults::DEFAULT_PROVIDER;
use crate::services::web::{SearchProvider, SearchResults, Source};

const BASE_URL: &str = "https://api.deepseek.com/anthropic/v1";
const MAX_ANSWER_BYTES: usize = 16 << 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct DeepSeekSearch {
    /// The key itself, in place of `apiKeyEnv`.
    api_key: Option<String>,
    api_key_env: String,
    /// Takes the place of `DEEPSEEK_SEARCH_BASE_URL`.
    #[serde(rename = "baseURL")]
    base_url: Option<String>,
    model: String,
    api_version: String,
    max_tokens: NonZeroU32,
    /// How many searches the model may make for one query.
    max_uses: NonZeroU32,
}

impl Default for DeepSeekSearch {
    fn default() -> Self {
        Self {
            api_key: None,
            api_key_env: "DEEPSEEK_API_KEY".to_owned(),
            base_url: None,
            model: "deepseek-v4-flash".to_owned(),
            api_version: "2023-06-01".to_owned(),
            max_tokens: const { NonZeroU32::new(4096).unwrap() },
            max_uses: const { NonZeroU32::new(5).unwrap() },
        }
    }
}

impl Feature for DeepSeekSearch {
    const NAME: &'static str = "@deepseek-ai/dsh-web-search-deepseek";
    const INJECTS: &'static [&'static str] = &["web"];

    async fn mount(mut self, at: &Mount<'_>) -> anyhow::Result<()> {
        let base = self.base_url.as_deref().or(at.host.env.var("DEEPSEEK_SEARCH_BASE_URL"));
        let mut url = providers::base_url(base.unwrap_or(BASE_URL))?;
        ensure!(matches!(url.scheme(), "http" | "https"), "the base URL must start with https:// or http://");
        url.set_path(&format!("{}/messages", url.path().trim_end_matches('/')));
        let key = match self.api_key.take().filter(|key| !key.trim().is_empty()) {
            Some(key) => Key { variable: "apiKey".to_owned(), lookup: Arc::new(move || Some(key.clone())) },
            None => providers::key(at.host, &self.api_key_env)?,
        };
        let searcher = Searcher { config: self, url, key, http: services::http(at.host) };
        at.scope.add::<Arc<dyn SearchProvider>>(Arc::new(searcher));
        Ok(())
    }
}

struct Searcher {
    config: DeepSeekSearch,
    url: Url,
    key: Key,
    http: Arc<Http>,
}

#[async_trait]
impl SearchProvider for Searcher {
    fn id(&self) -> &str {
        DEFAULT_PROVIDER
    }

    async fn search(&self, query: &str, _max_results: usize) -> Result<SearchResults, ToolError> {
        let key = self.key.resolve();
        let key =
            key.map_err(|failure| ToolError::new(Code::WebProviderCredentialMissing, failure.message))?;
        let found = self.ask(query, &key).await.and_then(|answer| sources(&answer).map_err(provider_error));
        let sources = found.map_err(|ToolError { code, message }| {
            ToolError::new(
                code,
                format!("search failed: {}", refusal::sanitize_message(&message, Some(&key))),
            )
        })?;
        Ok(SearchResults { sources, ..SearchResults::default() })
    }
}

impl Searcher {
    async fn ask(&self, query: &str, key: &str) -> Result<Value, ToolError> {
        let DeepSeekSearch { model, api_version, max_tokens, max_uses, .. } = &self.config;
        let text = format!("Search the web for: {query}");
        let body = json!({
            "model": model,
            "max_tokens": max_tokens,
            "messages": [{ "role": "user", "content": [{ "type": "text", "text": text }] }],
            "tools": [{ "type": "web_search_20250305", "name": "web_search", "max_uses": max_uses }],
        });
        let origin = self.url.origin().ascii_serialization();
        let lost = |error: reqwest::Error| {
            super::network_error(transport(&format!("cannot reach {origin}"), &error))
        };
        let client = self.http.client(&self.url).map_err(super::network_error)?;
        // DeepSeek reads the first header, and some gateways only the second.
        let post = client.post(self.url.clone()).header("x-api-key", key).bearer_auth(key);
        let response =
            post.header("anthropic-version", api_version).json(&body).send().await.map_err(lost)?;
        let status = response.status();
        let (bytes, _) = Http::read_up_to(response, MAX_ANSWER_BYTES).await.map_err(lost)?;
        if !status.is_success() {
            return Err(provider_error(
                refusal::failure(Some(status.as_u16()), &String::from_utf8_lossy(&bytes)).message,
            ));
        }
        serde_json::from_slice(&bytes)
            .map_err(|error| provider_error(format!("the answer of {origin} is not JSON: {error}")))
    }
}

/// Each result once, with the first passage that the model cited from it.
fn sources(answer: &Value) -> Result<Vec<Source>, String> {
    let blocks = items(&answer["content"]);
    let searches = blocks.iter().filter(|block| block["type"] == "web_search_tool_result");
    let outcomes: Vec<_> = searches.map(|block| &block["content"]).collect();
    if !outcomes.iter().any(|outcome| outcome.is_array()) {
        let code = outcomes.iter().find_map(|outcome| text(&outcome["error_code"]));
        return Err(code.unwrap_or_else(|| "the endpoint answered without searching".to_owned()));
    }
    let mut sources = IndexMap::new();
    for result in outcomes.into_iter().flat_map(items) {
        let Some(url) = text(&result["url"]) else { continue };
        let cited = blocks.iter().flat_map(|block| items(&block["citations"]));
        let snippet = cited.filter(|each| each["url"] == url).find_map(|each| text(&each["cited_text"]));
        let (title, published_at) = (text(&result["title"]), text(&result["page_age"]));
        sources.entry(url.clone()).or_insert(Source { url, title, snippet, published_at });
    }
    Ok(sources.into_values().collect())
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
