//! The initial `Spec` of a top-level agent, built from the mounted rows.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::permission;
use crate::agent::{Preset, Service, Spec};
use crate::base::{Problem, os};
use crate::llm::Route;
use crate::sandbox::Mode;

pub(crate) const DEFAULT_PROVIDER: &str = "deepseek-official";
pub(crate) const DEFAULT_MODEL: &str = "deepseek-flash";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct DefaultModel {
    provider: String,
    model: String,
    reasoning_effort: Option<String>,
    max_tokens: Option<NonZeroU64>,
}

impl Default for DefaultModel {
    fn default() -> Self {
        let (provider, model) = (DEFAULT_PROVIDER.to_owned(), DEFAULT_MODEL.to_owned());
        Self { provider, model, reasoning_effort: None, max_tokens: None }
    }
}

impl DefaultModel {
    pub(crate) fn route(&self) -> Route {
        Route {
            provider: self.provider.clone(),
            model: self.model.clone(),
            reasoning_effort: self.reasoning_effort.clone(),
            max_tokens: self.max_tokens.map(NonZeroU64::get),
            ..Route::default()
        }
    }
}

impl Service for DefaultModel {
    const NAME: &'static str = "agentDefaultModel";
}

/// `permission` names a permission preset, in place of the default.
pub(crate) fn default_spec(preset: Arc<Preset>, permission: Option<&str>) -> Result<Spec, Problem> {
    let env = preset.host.env.clone();
    let permissions = permission::resolve(&preset.scope, permission.or(env.var("DSH_PERMISSION_MODE")))?;
    let holds_keys = |file: &PathBuf| os::canonicalize(file).is_ok_and(|file| file.starts_with(&env.cwd));
    if permissions.sandbox == Mode::WorkspaceWrite && env.home.secrets().iter().any(holds_keys) {
        let home = env.home.root().display();
        env.warnings
            .warn(format_args!("the workspace contains {home}, so commands can read the keys stored there"));
    }
    Ok(Spec {
        route: preset.scope.service::<DefaultModel>().unwrap_or_default().route(),
        preset,
        cwd: env.cwd.clone(),
        permissions,
        depth: 0,
        parent: None,
        logs: env.home.sessions(),
        inheritance: Default::default(),
    })
}
