//! The row that names the servers. None starts before its first query.

use std::sync::Arc;

use anyhow::ensure;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::config::ServerConfig;
use super::provider::StdioProvider;
use crate::features::{Feature, Mount};
use crate::services::lsp::Lsp;
use crate::services::need;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StdioServers {
    #[schemars(with = "std::collections::BTreeMap<String, ServerConfig>")]
    servers: IndexMap<String, ServerConfig>,
}

impl Feature for StdioServers {
    const NAME: &'static str = "@deepseek-ai/dsh-lsp-stdio";
    const INJECTS: &'static [&'static str] = &["fs", "lsp"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        ensure!(!self.servers.is_empty(), "`servers` is empty; name a server, or disable the row");
        let lsp = need::<Lsp>(at.scope)?;
        for (id, config) in self.servers {
            ensure!(!config.command.trim().is_empty(), "the server `{id}` has an empty `command`");
            lsp.register(at.scope, Arc::new(StdioProvider::new(id, config, at.scope, at.host)))?;
        }
        Ok(())
    }
}
