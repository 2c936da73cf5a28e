//! The `lsp` service.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::{Callback, Function, Methods};
use crate::agent::{ScopeId, ToolError};
use crate::base::{Code, Failure};
use crate::services::lsp::{Answer, Caller, Languages, Lsp, Provider, Query};
use crate::services::need;

const MAX_LOAD_WAIT: Duration = Duration::from_secs(30);

struct PluginProvider {
    id: String,
    languages: Languages,
    run: Callback,
}

#[async_trait]
impl Provider for PluginProvider {
    fn id(&self) -> &str {
        &self.id
    }

    fn languages(&self) -> &Languages {
        &self.languages
    }

    async fn query(&self, query: &Query, caller: Caller<'_>) -> Result<Answer, ToolError> {
        let mut request = json!(query);
        request["languageId"] = json!(self.languages.of(Path::new(&query.file_path)));
        Ok(self.run.call(caller.agent, &request).await?)
    }
}

#[derive(Deserialize)]
struct Register {
    scope: ScopeId,
    id: String,
    languages: BTreeMap<String, String>,
    run: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("lsp.registerProvider", |bridge, Register { scope, id, languages, run }: Register| {
        let (scope, run) = (bridge.scope(scope)?, run.bind(bridge));
        let languages = Languages::try_from(languages).map_err(|cause| {
            Failure::new(Code::LspInvalidProvider, format!("the provider `{id}`: {cause}"))
        })?;
        let provider = Arc::new(PluginProvider { id, languages, run });
        Ok(bridge.hold_registered(need::<Lsp>(&scope)?.register(&scope, provider)?))
    });
    methods.later("lsp.query", async |request, (scope, agent, query): (ScopeId, Option<ScopeId>, Query)| {
        let provider = need::<Lsp>(&request.bridge.scope(scope)?)?.provider_for(&query.file_path)?;
        let agent = agent.map(|agent| request.bridge.agent(agent)).transpose()?;
        Ok(provider.query(&query, Caller { agent: agent.as_ref(), max_load_wait: MAX_LOAD_WAIT }).await?)
    });
}
