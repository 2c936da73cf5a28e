//! The options of the page's pickers: presets, models, permissions, commands and folders.

use std::path::PathBuf;

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use serde_json::json;

use super::State;
use super::reply::Reply;
use crate::agent::Presets;
use crate::base::blocking::off_thread;
use crate::config::Mask;
use crate::harness::{Choices, model_choices};
use crate::llm::Key;
use crate::services::commands;
use crate::services::permission::PermissionPresets;

const MAX_FOLDERS: usize = 200;

#[derive(Deserialize)]
pub(super) struct Place {
    #[serde(default)]
    pub workspace: PathBuf,
    preset: Option<String>,
    model: Option<String>,
}

/// The options available in a workspace, and the defaults for a new session.
pub(super) async fn menu(site: State, Query(Place { workspace, preset, model }): Query<Place>) -> Reply {
    let harness = site.hub.harness(&workspace).await?;
    let mask = Mask::new(&harness.host.env);
    let presets =
        harness.host.scope.service::<dyn Presets>().map(|presets| presets.list()).unwrap_or_default();
    let presets: Vec<_> = presets
        .iter()
        .map(|it| json!({ "id": it.id, "name": it.name, "description": it.description }))
        .collect();
    let spec = match harness.spec(&Choices { preset, model, permission: None }).await {
        Ok(spec) => spec,
        Err(problems) => {
            return Ok(Json(json!({ "presets": presets, "fault": mask.text(&problems.to_string()) })));
        }
    };
    let (scope, route) = (&spec.preset.scope, &spec.route);
    let permissions = &PermissionPresets::of(scope).presets;
    let permission = permissions.iter().find(|(_, choice)| choice.permissions() == spec.permissions);
    let obstacle = spec.check_route().err();
    Ok(Json(json!({
        "presets": presets,
        "fault": site.hub.fault(&spec.cwd).map(|problems| mask.text(&problems.to_string())),
        "choices": {
            "workspace": spec.cwd.to_string_lossy(),
            "preset": spec.preset.id,
            "model": format!("{}/{}", route.provider, route.model),
            "permission": permission.map(|(name, _)| name),
            "models": model_choices(scope, route),
            "permissions": permissions.keys().collect::<Vec<_>>(),
            "commands": commands::list_in(scope, &spec.cwd).await,
            "missingKey": obstacle.as_ref().and_then(Key::missing_in),
        },
    })))
}

#[derive(Deserialize)]
pub(super) struct Typed {
    path: String,
}

/// The folders whose paths start with what has been typed.
pub(super) async fn folders(Query(Typed { path }): Query<Typed>) -> Json<Vec<String>> {
    let matching = move || {
        let (parent, start) = path.rsplit_once('/')?;
        let entries =
            std::fs::read_dir(format!("{parent}/")).ok()?.flatten().filter(|entry| entry.path().is_dir());
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let wanted =
            names.filter(|name| name.starts_with(start) && name.starts_with('.') == start.starts_with('.'));
        let mut paths: Vec<_> = wanted.map(|name| format!("{parent}/{name}")).take(MAX_FOLDERS).collect();
        paths.sort();
        Some(paths)
    };
    Json(off_thread(matching).await.unwrap_or_default())
}
