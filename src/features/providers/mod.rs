//! Providers other than DeepSeek: those built in, and those that a user describes.

mod azure;
mod bedrock;
mod built_in;
pub(crate) mod catalog;
mod cloud_context;
pub(crate) mod codex;
mod compat;
mod cost;
mod discovery;
mod google_credentials;
mod inherited;
mod model;
mod outgoing;
mod platform;
mod profile;
mod token;
mod token_server;
mod vertex;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
pub(crate) use cost::Cost;
pub(crate) use discovery::{Server, discover};
pub(super) use model::Modality;
use profile::ProviderConfig;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Feature, Mount};
use crate::agent::{Host, Scope};
use crate::base::{Code, Environment, Http};
use crate::llm::{Key, Provider, Route};
use crate::services;
use crate::services::defaults::DEFAULT_PROVIDER;
use crate::services::shell::KeyName;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Providers {
    /// Keyed by the name that goes before the slash in `--model`.
    providers: BTreeMap<String, ProviderConfig>,
}

impl Feature for Providers {
    const NAME: &'static str = "@deepseek-ai/dsh-llm-pi-ai";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let services = Services { env: at.host.env.clone(), http: services::http(at.host) };
        // A preset's row must not hide the host's settings for a built-in name. DeepSeek has a row of its own, and its
        // key may be meant for another address, so `deepseek` is a provider only when the settings name it.
        let is_deepseek = |name| [DEFAULT_PROVIDER, "deepseek"].contains(&name);
        for row in catalog::rows().iter().filter(|row| !at.in_preset && !is_deepseek(row.name)) {
            if let Some(variable) = row.key {
                at.host.scope.add(KeyName(variable.to_owned()));
            }
            if !self.providers.contains_key(row.name) {
                at.scope.add(Arc::new(built_in::provider(row, &services)));
            }
        }
        for (name, config) in self.providers {
            let provider =
                config.build(&name, at.host, &services).with_context(|| format!("provider `{name}`"))?;
            at.scope.add(Arc::new(provider));
        }
        Ok(())
    }
}

/// What a provider needs of the host. The host holds its providers, so they cannot hold the host.
#[derive(Clone)]
struct Services {
    env: Arc<Environment>,
    http: Arc<Http>,
}

impl Services {
    fn key(&self, variable: &str) -> Key {
        key_in(&self.env, variable)
    }
}

/// Whether `choice`, which begins with the name of the provider `named`, is a model of the gateway in `route`.
///
/// Gateways and local servers have models such as `google/gemma`. The catalogue's `google` must not take those
/// requests away, so it needs settings of its own before it does.
pub(crate) fn stays_with_gateway(scope: &Scope, route: &Route, named: &Provider, choice: &str) -> bool {
    let yields = named.is_implicit
        && catalog::row(&named.name).is_some_and(|row| !row.is_original() && row.platform().is_none());
    yields
        && scope.provider(&route.provider).is_ok_and(|current| {
            current.is_gateway
                && !current.check_model(choice).is_err_and(|failure| failure.code == Code::UnknownModel)
        })
}

fn key_in(env: &Arc<Environment>, variable: &str) -> Key {
    let (env, name) = (env.clone(), variable.to_owned());
    Key { variable: name.clone(), lookup: Arc::new(move || env.credential(&name)) }
}

/// The key in `variable`, looked up for each request and hidden from commands.
pub(super) fn key(host: &Host, variable: &str) -> anyhow::Result<Key> {
    // The error omits the value, since a common mistake is to put the key itself here.
    ensure!(
        !variable.is_empty() && variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
        "apiKeyEnv takes the name of a variable, such as MY_API_KEY, and not the key"
    );
    host.scope.add(KeyName(variable.to_owned()));
    Ok(key_in(&host.env, variable))
}

pub(super) fn base_url(address: &str) -> anyhow::Result<Url> {
    address.parse().with_context(|| format!("the base URL `{address}` is not valid"))
}

/// Checks an address that someone has just typed. Without a scheme, `localhost:8000` would parse as a URL.
pub(crate) fn typed_url(address: &str) -> anyhow::Result<Url> {
    let url = address.parse().ok().filter(|url: &Url| matches!(url.scheme(), "http" | "https"));
    url.with_context(|| {
        format!("the base URL `{address}` must be an address that starts with https:// or http://")
    })
}

pub(super) fn idle_timeout(millis: Option<NonZeroU64>) -> Duration {
    Duration::from_millis(millis.map_or(300_000, NonZeroU64::get))
}
