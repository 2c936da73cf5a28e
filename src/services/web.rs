//! The `web` service. A provider registers by adding itself to a scope as an `Arc<dyn SearchProvider>` or an
//! `Arc<dyn FetchProvider>`. The data types match dsh's JSON, because plugins produce and read them.

use std::sync::Arc;

use async_trait::async_trait;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Scope, Service, ToolError};
use crate::base::Code;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SearchResults {
    /// An answer in the provider's own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    pub sources: Vec<Source>,
    pub truncated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Source {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    /// Where the redirects ended.
    pub url: String,
    pub status_code: u16,
    pub body: PageBody,
    #[serde(default)]
    pub truncated: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", content = "content", rename_all = "lowercase")]
pub(crate) enum PageBody {
    Html(String),
    Text(String),
}

#[async_trait]
pub(crate) trait SearchProvider: Send + Sync {
    fn id(&self) -> &str;

    async fn search(&self, query: &str, max_results: usize) -> Result<SearchResults, ToolError>;
}

#[async_trait]
pub(crate) trait FetchProvider: Send + Sync {
    fn id(&self) -> &str;

    async fn fetch(&self, url: &str) -> Result<Page, ToolError>;
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Web {
    /// A provider's id. It may be left out when there is only one.
    pub search_provider: Option<String>,
    pub fetch_provider: Option<String>,
}

impl Service for Web {
    const NAME: &'static str = "web";
}

impl Web {
    /// Asks the chosen provider among those that `scope` can reach.
    pub(crate) async fn search(
        &self,
        scope: &Scope,
        query: &str,
        most: usize,
    ) -> Result<SearchResults, ToolError> {
        let wanted = self.search_provider.as_deref();
        let provider = choose::<dyn SearchProvider>(scope, SearchProvider::id, "searchProvider", wanted)?;
        let mut found = provider.search(query, most).await?;
        found.keep(most);
        Ok(found)
    }

    pub(crate) async fn fetch(&self, scope: &Scope, url: &str) -> Result<Page, ToolError> {
        let wanted = self.fetch_provider.as_deref();
        choose::<dyn FetchProvider>(scope, FetchProvider::id, "fetchProvider", wanted)?.fetch(url).await
    }
}

impl SearchResults {
    pub(crate) fn keep(&mut self, most: usize) {
        self.truncated |= self.sources.len() > most;
        self.sources.truncate(most);
    }
}

/// Selects the `wanted` provider, or the only one. If several share an id, the one in the innermost scope is used.
fn choose<P: ?Sized + 'static>(
    scope: &Scope,
    id: fn(&P) -> &str,
    key: &str,
    wanted: Option<&str>,
) -> Result<Arc<P>, ToolError> {
    let all = scope.all::<Arc<P>>();
    let providers: IndexMap<_, _> = all.iter().map(|provider| (id(provider), provider)).collect();
    let chosen = match wanted {
        Some(wanted) => providers.get(wanted),
        None => providers.values().next().filter(|_| providers.len() == 1),
    };
    chosen.map(|&provider| provider.clone()).ok_or_else(|| {
        let ids = providers.keys().copied().collect::<Vec<_>>().join(", ");
        let fix = match providers.len() {
            0 => "enable a row that provides one".to_owned(),
            _ => format!("set `{key}` in the `web` row to one of: {ids}"),
        };
        let (code, cause) = match wanted {
            Some(wanted) => (Code::WebProviderConfiguredMissing, format!("there is no provider `{wanted}`")),
            None if providers.is_empty() => (Code::WebProviderUnavailable, "there is no provider".to_owned()),
            None => (Code::WebProviderAmbiguous, "there are several providers".to_owned()),
        };
        ToolError::new(code, format!("{cause}; {fix}"))
    })
}
