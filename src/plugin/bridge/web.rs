//! The `web` service.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::{Bridge, Callback, Function, Methods};
use crate::agent::{ScopeId, ToolError};
use crate::services::need;
use crate::services::web::{FetchProvider, Page, SearchProvider, SearchResults, Web};

struct PluginWebProvider {
    id: String,
    run: Callback,
}

#[async_trait]
impl SearchProvider for PluginWebProvider {
    fn id(&self) -> &str {
        &self.id
    }

    async fn search(&self, query: &str, max_results: usize) -> Result<SearchResults, ToolError> {
        let mut request = json!({ "query": query });
        if max_results != usize::MAX {
            request["maxResults"] = max_results.into();
        }
        Ok(self.run.call(None, &request).await?)
    }
}

#[async_trait]
impl FetchProvider for PluginWebProvider {
    fn id(&self) -> &str {
        &self.id
    }

    async fn fetch(&self, url: &str) -> Result<Page, ToolError> {
        Ok(self.run.call(None, &json!({ "url": url })).await?)
    }
}

#[derive(Deserialize)]
struct Register {
    scope: ScopeId,
    id: String,
    run: Function,
}

impl Register {
    fn bind(self, bridge: &Arc<Bridge>) -> Arc<PluginWebProvider> {
        Arc::new(PluginWebProvider { id: self.id, run: self.run.bind(bridge) })
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("web.registerSearchProvider", |bridge, given: Register| {
        bridge.register::<Arc<dyn SearchProvider>>(given.scope, given.bind(bridge))
    });
    methods.now("web.registerFetchProvider", |bridge, given: Register| {
        bridge.register::<Arc<dyn FetchProvider>>(given.scope, given.bind(bridge))
    });
    methods.later("web.search", async |request, (scope, query, most): (ScopeId, String, Option<usize>)| {
        let scope = request.bridge.scope(scope)?;
        Ok(need::<Web>(&scope)?.search(&scope, &query, most.unwrap_or(usize::MAX)).await?)
    });
    methods.later("web.fetch", async |request, (scope, url): (ScopeId, String)| {
        let scope = request.bridge.scope(scope)?;
        Ok(need::<Web>(&scope)?.fetch(&scope, &url).await?)
    });
}
