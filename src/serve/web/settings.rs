//! Keys, providers and defaults. A key can be written and never read.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::Path;
use serde_json::{Map, Value, json};

use super::State;
use super::reply::Reply;
use crate::config::{Edit, Mask, Settings, SettingsFile};
use crate::features::providers::{self, Server};
use crate::services::shell::KeyName;

/// What the page may see of a provider. Its headers may hold a secret.
const SHOWN: [&str; 4] = ["api", "baseURL", "apiKeyEnv", "models"];

pub(super) async fn show(site: State) -> Reply {
    let env = &site.hub.env;
    let harness = site.hub.harness(&env.cwd).await?;
    let names: BTreeSet<_> = harness.host.scope.all().into_iter().map(|KeyName(name)| name).collect();
    let keys = names.iter().map(|name| {
        let source = env.find_credential(name).map(|(_, file)| file.map_or("environment", |_| "file"));
        json!({ "name": name, "source": source })
    });
    let settings = Settings::read(env)?;
    let written = settings.claim("llm-pi-ai").and_then(|(section, _)| section["providers"].as_object());
    let shown =
        |provider: &Value| SHOWN.iter().filter_map(|&key| Some((key, provider.get(key)?.clone()))).collect();
    let providers: Map<_, _> =
        written.into_iter().flatten().map(|(name, it)| (name.clone(), shown(it))).collect();
    let file = SettingsFile::of(&env.home).path;
    Ok(Json(
        json!({ "file": file.to_string_lossy(), "keys": keys.collect::<Vec<_>>(), "providers": providers }),
    ))
}

/// Saves the edits, and undoes them if they cause a new configuration error.
pub(super) async fn save(site: State, Json(edits): Json<Vec<Edit>>) -> Reply<()> {
    let (hub, env) = (&site.hub, &site.hub.env);
    let fault = async || match hub.harness(&env.cwd).await {
        Ok(harness) => hub.fault(&env.cwd).or(harness.spec(&Default::default()).await.err()),
        Err(problems) => Some(problems),
    };
    let before = fault().await.map(|problems| problems.to_string());
    let undo = SettingsFile::of(&env.home).edit(&edits)?;
    if let Some(fault) =
        fault().await.map(|problems| problems.to_string()).filter(|fault| Some(fault) != before.as_ref())
    {
        undo()?;
        return Err(Mask::new(env).text(&fault).into());
    }
    site.conversations.mark_outdated();
    Ok(Json(()))
}

/// Stores an API key, or removes it if the body is `null`.
pub(super) async fn store_key(
    site: State,
    Path(name): Path<String>,
    Json(key): Json<Option<String>>,
) -> Reply<()> {
    let key = key.as_deref().map(str::trim);
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err("the name of a key has only letters, digits and _".into());
    }
    if key.is_some_and(|key| key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err("paste the key alone: it has no spaces and only ASCII characters".into());
    }
    Ok(Json(site.hub.env.store_credential(&name, key)?))
}

pub(super) async fn discover(site: State, Json(server): Json<Server>) -> Reply<Vec<String>> {
    let harness = site.hub.harness(&site.hub.env.cwd).await?;
    Ok(Json(providers::discover(&harness.host, server).await.map_err(|error| format!("{error:#}"))?))
}
