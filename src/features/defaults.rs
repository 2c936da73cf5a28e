//! The initial `Spec` of a top-level agent, built from the mounted rows.

use std::path::PathBuf;
use std::sync::Arc;

use super::model::DefaultModel;
use super::permission;
use crate::agent::{Preset, Spec};
use crate::base::Problem;
use crate::sandbox::Mode;

/// `permission` names a permission preset, in place of the default.
pub(crate) fn default_spec(preset: Arc<Preset>, permission: Option<&str>) -> Result<Spec, Problem> {
    let env = preset.host.env.clone();
    let permissions = permission::resolve(&preset.scope, permission.or(env.var("DSH_PERMISSION_MODE")))?;
    let holds_keys = |file: &PathBuf| file.canonicalize().is_ok_and(|file| file.starts_with(&env.cwd));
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
        heritage: Vec::new(),
    })
}
