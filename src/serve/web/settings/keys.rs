//! API keys, and the servers that they go to. A key can be written and never read.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::Path;
use serde_json::{Value, json};
use url::Origin;

use crate::agent::Scope;
use crate::base::Problem;
use crate::harness::{Defaults, Harness};
use crate::llm::{Key, Provider};
use crate::serve::web::State;
use crate::serve::web::reply::Reply;
use crate::services::shell::KeyName;

/// A provider that sends the key in `variable` to `server`.
pub(super) struct KeyUse {
    pub provider: Arc<Provider>,
    pub variable: String,
    pub server: Origin,
}

impl KeyUse {
    pub(super) fn all(scope: &Scope) -> Vec<Self> {
        let of = |provider: Arc<Provider>| {
            let endpoint = provider.adapter.as_endpoint()?;
            let (variable, server) = (endpoint.key.as_ref()?.variable.clone(), endpoint.base_url.origin());
            Some(Self { provider, variable, server })
        };
        scope.all().into_iter().filter_map(of).collect()
    }
}

/// How many rows and providers name `variable` as their key.
pub(super) fn claims(scope: &Scope, variable: &str) -> usize {
    scope.all().iter().filter(|KeyName(name)| name == variable).count()
}

pub(super) fn list(harness: &Harness, Defaults { scope, route, .. }: &Defaults) -> Vec<Value> {
    let (env, uses) = (&harness.host.env, KeyUse::all(scope));
    let named = scope.all().into_iter().map(|KeyName(name)| name);
    let names: BTreeSet<_> = named.chain(env.stored_keys().into_keys()).collect();
    let failure = scope.provider(&route.provider).and_then(|it| it.adapter.check(route)).err();
    let describe = |name: &String| {
        let (found, uses) = (env.find_credential(name), uses.iter().filter(|it| it.variable == *name));
        let file = found.as_ref().and_then(|(_, file)| file.as_ref());
        json!({
            "name": name,
            "source": found.is_some().then(|| file.map_or("environment", |_| "file")),
            "dotenv": file.filter(|file| **file != env.home.credentials()).map(|file| file.to_string_lossy()),
            "isMissing": failure.as_ref().and_then(Key::missing_in) == Some(name.as_str()),
            "servers": uses.map(|it| it.server.ascii_serialization()).collect::<BTreeSet<_>>(),
        })
    };
    names.iter().map(describe).collect()
}

/// The key without the white space that was pasted around it.
pub(super) fn pasted(key: &str) -> Result<&str, Problem> {
    let is_whole = |key: &&str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
    let garbled = || Problem::new("paste the key alone: it has no spaces and only ASCII characters");
    Some(key.trim()).filter(is_whole).ok_or_else(garbled)
}

/// Stores an API key, or removes it if the body is `null`.
pub(in crate::serve::web) async fn store_key(
    site: State,
    Path(name): Path<String>,
    Json(key): Json<Option<String>>,
) -> Reply<()> {
    let env = &site.hub.env;
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err("the name of a key has only letters, digits and _".into());
    }
    if key.is_none()
        && let Some((_, Some(file))) = env.find_credential(&name)
        && file != env.home.credentials()
    {
        let problem = Problem::new(format!("{name} is set in {}, which qdsh does not edit", file.display()));
        return Err(problem.fix("delete its line there, and start qdsh web again").into());
    }
    Ok(Json(env.store_credential(&name, key.as_deref().map(pasted).transpose()?)?))
}
