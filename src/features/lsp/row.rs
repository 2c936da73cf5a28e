//! The row that mounts the `lsp` service.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::features::{Feature, Mount};
use crate::services::lsp::Lsp;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct LspService {}

impl Feature for LspService {
    const NAME: &'static str = "@deepseek-ai/dsh-lsp";
    const PROVIDES: &'static [&'static str] = &["lsp"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.provide(Arc::<Lsp>::default());
        Ok(())
    }
}
