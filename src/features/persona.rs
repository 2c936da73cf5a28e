//! A preset's persona: text that replaces the host's persona in the system prompt.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::NoRuntimeContext;
use crate::services::subagents::add_persona;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Persona {
    /// Opens the system prompt.
    prefix: Option<String>,
    /// The older name of `prefix`. A preset for several releases of dsh has both, and `prefix` counts.
    text: Option<String>,
    /// Closes the system prompt.
    #[serde(default)]
    suffix: String,
    /// `prefix` is the whole system prompt.
    #[serde(default)]
    complete: bool,
    include_runtime_context: Option<bool>,
}

impl Feature for Persona {
    const NAME: &'static str = "@deepseek-ai/dsh-persona";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let Some(prefix) = self.prefix.or(self.text) else { anyhow::bail!("missing field `prefix`") };
        add_persona(at.scope, &prefix, &self.suffix, self.complete);
        if self.include_runtime_context == Some(false) {
            at.scope.add(NoRuntimeContext);
        }
        Ok(())
    }
}
