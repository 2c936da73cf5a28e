//! Keys, providers and defaults. What is shown is in force, and what would not be is refused.

mod keys;
mod provider;
mod save;

use std::sync::Arc;

use axum::Json;
pub(super) use keys::store_key;
pub(super) use provider::{discover, save_provider};
pub(super) use save::save;
use serde_json::{Map, Value, json};

use super::State;
use super::reply::Reply;
use crate::agent::capped;
use crate::base::Environment;
use crate::config::{Mask, Settings, SettingsFile};
use crate::harness::{CheckedPreset, Defaults, Harness, config_in_force, model_choices};
use crate::services::permission::PermissionPresets;

/// What the page may see of a provider. Its headers may hold a secret.
const SHOWN: [&str; 4] = ["api", "baseURL", "apiKeyEnv", "models"];
const WORKFLOW_ROW: &str = "@deepseek-ai/dsh-workflow-ptc";

pub(super) async fn show(site: State) -> Reply {
    let env = &site.hub.env;
    let harness = site.hub.harness(&env.cwd).await?;
    let (mask, fault) = (Mask::new(env), site.hub.fault(&env.cwd));
    let defaults = harness.defaults().await;
    let shown =
        |provider: &Value| SHOWN.iter().filter_map(|&key| Some((key, provider.get(key)?.clone()))).collect();
    let providers: Map<_, _> =
        written_providers(&harness).iter().map(|(name, it)| (name.clone(), shown(it))).collect();
    let presets = harness.check_presets().await.into_iter().filter(|preset| preset.faults.is_empty());
    let workflows = config_in_force(&defaults.scope, WORKFLOW_ROW).unwrap_or_default();
    Ok(Json(json!({
        "file": SettingsFile::of(&env.home).path.to_string_lossy(),
        "fault": fault.map(|problems| mask.text(&problems.to_string())),
        "keys": keys::list(&harness, &defaults),
        "keysFault": env.check_credentials().err().map(|problem| problem.to_string()),
        "providers": providers,
        "defaults": {
            "model": {
                "value": format!("{}/{}", defaults.route.provider, defaults.route.model),
                "choices": model_choices(&defaults.scope, &defaults.route),
                "fault": defaults.route_fault,
            },
            "preset": {
                "value": defaults.preset_id,
                "choices": presets.map(|CheckedPreset { listing, .. }| listing.id).collect::<Vec<_>>(),
                "fault": defaults.preset.as_ref().err().map(|problems| mask.text(&problems.to_string())),
            },
            "permission": permission(env, &defaults),
            "askAboveCost": workflows["askAboveCost"],
        },
    })))
}

/// The providers in the settings that `harness` was mounted with.
fn written_providers(harness: &Harness) -> Map<String, Value> {
    let settings = harness.host.scope.nearest::<Arc<Settings>>().unwrap_or_default();
    let section = settings.native().into_iter().find(|(namespace, _)| *namespace == "llm-pi-ai");
    section.and_then(|(_, section)| section["providers"].as_object().cloned()).unwrap_or_default()
}

/// `value` is null if the sandbox mode and the approval policy match no permission preset.
fn permission(env: &Environment, Defaults { scope, permissions, .. }: &Defaults) -> Value {
    let (table, in_force) = (PermissionPresets::of(scope), permissions.as_ref().ok());
    let variable = env.var(Defaults::PERMISSION_VARIABLE);
    let matching = table.presets.iter().find(|(_, choice)| Some(&choice.permissions()) == in_force);
    let name = variable.or(table.default_preset.as_deref()).or(matching.map(|(name, _)| name.as_str()));
    json!({
        "value": name,
        "choices": table.presets.keys().collect::<Vec<_>>(),
        "fault": permissions.as_ref().err().map(ToString::to_string),
        "inForce": in_force,
        "narrowedTo": in_force.and_then(|it| Some(capped(it.sandbox, scope)).filter(|mode| *mode != it.sandbox)),
        "setBy": variable.map(|_| {
            let file = env.file_of_var(Defaults::PERMISSION_VARIABLE).map(|file| file.to_string_lossy());
            json!({ "variable": Defaults::PERMISSION_VARIABLE, "file": file })
        }),
    })
}
