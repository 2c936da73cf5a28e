//! What a new session would start with. Each part has its own fault, so that one can be mended while another is broken.

use std::sync::Arc;

use super::Harness;
use super::presets::Catalog;
use crate::agent::{Preset, Scope};
use crate::base::{Code, Problem, Problems};
use crate::llm::Route;
use crate::sandbox::Permissions;
use crate::services::defaults::DefaultModel;
use crate::services::permission;

pub(crate) struct Defaults {
    /// The preset's scope or, if it does not start, the host's.
    pub scope: Scope,
    pub preset_id: String,
    pub preset: Result<Arc<Preset>, Problems>,
    pub route: Route,
    /// Why every request would fail. A key that is not set yet does not count.
    pub route_fault: Option<String>,
    pub permissions: Result<Permissions, Problem>,
}

impl Defaults {
    /// It comes before the settings.
    pub(crate) const PERMISSION_VARIABLE: &str = "DSH_PERMISSION_MODE";
}

impl Harness {
    pub(crate) async fn defaults(&self) -> Defaults {
        let preset = self.presets.choose(None).await;
        let scope = preset.as_ref().map_or(&self.host.scope, |preset| &preset.scope).clone();
        let route = scope.service::<DefaultModel>().unwrap_or_default().route();
        let failure = scope.provider(&route.provider).and_then(|it| it.adapter.check(&route)).err();
        let failure =
            failure.filter(|it| !matches!(it.code, Code::MissingCredential | Code::InvalidCredential));
        Defaults {
            preset_id: Catalog::of(&self.host).default_id().to_owned(),
            permissions: permission::resolve(&scope, self.host.env.var(Defaults::PERMISSION_VARIABLE)),
            route_fault: failure.map(|failure| failure.message),
            scope,
            preset,
            route,
        }
    }
}
