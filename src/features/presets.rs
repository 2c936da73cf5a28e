//! Which preset is the default, and where preset folders are.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;

use super::project::configured;
use super::{Feature, Mount};
use crate::base::Environment;

pub(crate) const STANDARD: &str = "standard";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct AgentPresets {
    default: String,
    /// The default as chosen in dsh's web app. It wins over `default`.
    selected_default: Option<String>,
    /// Folders of presets. Of two presets with one id, that of the earlier root counts.
    roots: Vec<Root>,
    /// Whether `$DSH_HOME/.agent-presets` follows `roots`.
    pub include_user_root: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Root {
    path: PathBuf,
    /// Tells dsh's web app whether it may edit the presets there. qdsh edits none.
    #[serde(rename = "trust")]
    _trust: Option<Trust>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Trust {
    System,
    User,
}

impl Default for AgentPresets {
    fn default() -> Self {
        Self { default: STANDARD.into(), selected_default: None, roots: Vec::new(), include_user_root: true }
    }
}

impl AgentPresets {
    pub(crate) const ROW: &str = "@deepseek-ai/dsh-agent-presets";

    pub(crate) fn default_id(&self) -> &str {
        self.selected_default.as_deref().unwrap_or(&self.default)
    }

    pub(crate) fn roots(&self, env: &Environment) -> impl Iterator<Item = PathBuf> {
        self.roots.iter().map(|root| configured(env, &root.path))
    }
}

impl Feature for AgentPresets {
    const NAME: &'static str = Self::ROW;
    const PROVIDES: &'static [&'static str] = &["agentPresets"];
    const UNUSED: &'static [&'static str] = &["includeShippedRoot"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        ensure!(!at.in_preset, "it serves every agent, so it belongs in a patch, not in a preset");
        at.scope.add(Arc::new(self));
        Ok(())
    }
}
