//! Adds or changes a provider together with its key. The server names the key, so that no two providers share one.

use axum::Json;
use axum::extract::Path;
use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::{Value, json};

use super::keys::{claims, pasted};
use super::save::checked_draft;
use super::written_providers;
use crate::base::Problem;
use crate::config::Edit;
use crate::features::providers::{self, Server, typed_url};
use crate::harness::Harness;
use crate::serve::web::State;
use crate::serve::web::reply::Reply;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(in crate::serve::web) struct Form {
    #[serde(default)]
    is_new: bool,
    api: Option<String>,
    #[serde(rename = "baseURL")]
    base_url: Option<String>,
    #[serde(default)]
    models: Vec<String>,
    /// Left out to keep the saved one, or for a server that takes none.
    key: Option<String>,
}

pub(in crate::serve::web) async fn save_provider(
    site: State,
    Path(name): Path<String>,
    Json(form): Json<Form>,
) -> Reply<()> {
    let serving = site.hub.harness(&site.hub.env.cwd).await?;
    let old = written_providers(&serving).remove(&name);
    check_name(&serving, &name, old.is_some(), form.is_new)?;
    let (old, key) = (old.unwrap_or_default(), form.key.as_deref().map(pasted).transpose()?);
    let has_moved = check_move(&serving, &name, &form)?;
    let variable = key.map(|_| {
        // A running session may still send the old variable to the old server.
        let kept = old["apiKeyEnv"].as_str().filter(|variable| !has_moved && is_own(&serving, variable));
        kept.map_or_else(|| unused_variable(&serving, &name), str::to_owned)
    });
    let draft = checked_draft(&site.hub, &serving, &edits(&name, &old, &form, variable.as_deref())).await?;
    if let Some(variable) = &variable {
        site.hub.env.store_credential(variable, key)?;
    }
    draft.write()?;
    site.conversations.mark_outdated();
    Ok(Json(()))
}

fn check_name(serving: &Harness, name: &str, is_written: bool, is_new: bool) -> Result<(), Problem> {
    if name.is_empty() || name.contains(|c: char| c == '/' || c.is_whitespace()) {
        return Err(Problem::new("the name of a provider has no spaces and no slash"));
    }
    // Settings would merge with a provider from a patch, and take its key and headers along.
    let is_taken = is_written || serving.host.scope.provider(name).is_ok_and(|it| !it.is_implicit);
    if is_taken && (is_new || !is_written) {
        return Err(Problem::new(format!("there is already a provider `{name}`")).fix("choose another name"));
    }
    Ok(())
}

/// Whether the provider gets another server. That is refused if the secrets of the old one would go there.
fn check_move(serving: &Harness, name: &str, form: &Form) -> anyhow::Result<bool> {
    let url = form.base_url.as_deref().map(|address| typed_url(address.trim())).transpose()?;
    let provider = serving.host.scope.provider(name).ok().filter(|it| !it.is_implicit);
    let Some(old) = provider.as_ref().and_then(|it| it.adapter.as_endpoint()) else { return Ok(false) };
    let had_address = written_providers(serving).get(name).is_some_and(|it| it["baseURL"].is_string());
    let has_moved = url.map_or(had_address, |url| url.origin() != old.base_url.origin());
    let server = old.base_url.origin().ascii_serialization();
    anyhow::ensure!(
        !has_moved || old.headers.is_empty(),
        "the `headers` of `{name}` are meant for {server}\n  fix: add the new server as another provider, or change both in the settings file"
    );
    anyhow::ensure!(
        !has_moved || form.key.is_some() || old.key.is_none(),
        "the key of `{name}` is meant for {server}\n  fix: paste the key for the new server"
    );
    Ok(has_moved)
}

/// Whether a new key can be stored as `variable`, and reach this provider alone.
fn is_own(serving: &Harness, variable: &str) -> bool {
    let is_exported = matches!(serving.host.env.find_credential(variable), Some((_, None)));
    !is_exported && claims(&serving.host.scope, variable) == 1
}

/// The prefix keeps the name clear of the keys that a user may export later, and a project's `.env` cannot set it.
fn unused_variable(serving: &Harness, name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem = ["QDSH"].into_iter().chain(words).collect::<Vec<_>>().join("_").to_uppercase();
    let (mut variable, mut number) = (format!("{stem}_API_KEY"), 1);
    while claims(&serving.host.scope, &variable) > 0 || serving.host.env.credential(&variable).is_some() {
        number += 1;
        variable = format!("{stem}_{number}_API_KEY");
    }
    variable
}

fn edits(name: &str, old: &Value, form: &Form, variable: Option<&str>) -> Vec<Edit> {
    let ids: IndexSet<_> = form.models.iter().map(|id| id.trim()).filter(|id| !id.is_empty()).collect();
    // A model that is still listed keeps its other fields.
    let entry = |id: &&str| {
        let known = old["models"].as_array().into_iter().flatten().find(|model| model["id"] == *id);
        known.cloned().unwrap_or_else(|| json!({ "id": id }))
    };
    let members = [
        ("api", json!(form.api)),
        ("baseURL", json!(form.base_url.as_deref().map(str::trim))),
        ("apiKeyEnv", json!(variable.or(old["apiKeyEnv"].as_str()))),
        ("models", if ids.is_empty() { Value::Null } else { ids.iter().map(entry).collect() }),
    ];
    let edit = |member: Option<&str>, value| {
        let path = ["llm-pi-ai", "providers", name].into_iter().chain(member).map(str::to_owned).collect();
        Edit { path, value }
    };
    let changed = members.into_iter().filter(|(member, value)| old[*member] != *value);
    let created = old.is_null().then(|| edit(None, json!({})));
    created.into_iter().chain(changed.map(|(member, value)| edit(Some(member), value))).collect()
}

pub(in crate::serve::web) async fn discover(site: State, Json(server): Json<Server>) -> Reply<Vec<String>> {
    let harness = site.hub.harness(&site.hub.env.cwd).await?;
    Ok(Json(providers::discover(&harness.host, server).await.map_err(|error| format!("{error:#}"))?))
}
