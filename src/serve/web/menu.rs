//! The options of the page's pickers: presets, models, permissions, commands, folders and files.

use std::path::{Path, PathBuf};

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use serde_json::json;

use super::State;
use super::reply::Reply;
use crate::agent::Presets;
use crate::base::blocking::off_thread;
use crate::base::{expand_tilde, os};
use crate::config::Mask;
use crate::harness::{Choices, model_choices};
use crate::llm::Key;
use crate::serve::{complete_mention, with_shared_commands};
use crate::services::{commands, permission};

const MAX_FOLDERS: usize = 200;

#[derive(Deserialize)]
pub(super) struct Place {
    #[serde(default)]
    pub workspace: PathBuf,
    preset: Option<String>,
    model: Option<String>,
    permission: Option<String>,
}

/// The options available in a workspace, and what a new session with these choices would get.
pub(super) async fn menu(site: State, Query(place): Query<Place>) -> Reply {
    let Place { workspace, preset, model, permission } = place;
    let harness = site.hub.harness(&expand_tilde(&workspace)).await?;
    let mask = Mask::new(&harness.host.env);
    let presets =
        harness.host.scope.service::<dyn Presets>().map(|presets| presets.list()).unwrap_or_default();
    let presets: Vec<_> = presets
        .iter()
        .map(|it| json!({ "id": it.id, "name": it.name, "description": it.description }))
        .collect();
    let spec = match harness.spec(&Choices { preset, model, permission }).await {
        Ok(spec) => spec,
        Err(problems) => {
            return Ok(Json(json!({ "presets": presets, "fault": mask.text(&problems.to_string()) })));
        }
    };
    let (scope, route) = (&spec.preset.scope, &spec.route);
    let obstacle = spec.check_route().err();
    Ok(Json(json!({
        "presets": presets,
        "fault": site.hub.fault(&spec.cwd).map(|problems| mask.text(&problems.to_string())),
        "choices": {
            "workspace": spec.cwd.to_string_lossy(),
            "preset": spec.preset.id,
            "model": format!("{}/{}", route.provider, route.model),
            "permission": permission::name_in_force(scope, spec.permissions),
            "models": model_choices(scope, route),
            "permissions": permission::allowed_names(scope),
            "commands": with_shared_commands(commands::list_in(scope, &spec.cwd).await),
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
        let (parent, start) = path.split_at(path.rfind(std::path::is_separator)? + 1);
        let entries = std::fs::read_dir(expand_tilde(Path::new(parent)))
            .ok()?
            .flatten()
            .filter(|entry| entry.path().is_dir());
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let wanted = names.filter(|name| {
            os::name_starts_with(name, start) && name.starts_with('.') == start.starts_with('.')
        });
        let mut paths: Vec<_> = wanted.map(|name| format!("{parent}{name}")).take(MAX_FOLDERS).collect();
        paths.sort();
        Some(paths)
    };
    Json(off_thread(matching).await.unwrap_or_default())
}

#[derive(Deserialize)]
pub(super) struct Mention {
    #[serde(default)]
    workspace: PathBuf,
    /// What follows the `@`.
    #[serde(default)]
    typed: String,
}

pub(super) async fn mentions(
    site: State,
    Query(Mention { workspace, typed }): Query<Mention>,
) -> Json<Vec<String>> {
    let workspace = site.hub.env.cwd.join(workspace);
    Json(off_thread(move || complete_mention(&workspace, &typed)).await)
}
