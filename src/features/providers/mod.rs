//! Providers other than DeepSeek: those built in, and those that a user describes.

mod catalog;
mod cloud_context;
mod compat;
mod discovery;
mod model;
mod profile;
mod token_server;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
pub(crate) use discovery::{Server, discover};
pub(super) use model::Modality;
use profile::ProviderConfig;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Feature, Mount};
use crate::agent::Host;
use crate::llm::Key;
use crate::services::shell::KeyName;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Providers {
    /// Keyed by the name that goes before the slash in `--model`.
    providers: BTreeMap<String, ProviderConfig>,
}

impl Feature for Providers {
    const NAME: &'static str = "@deepseek-ai/dsh-llm-pi-ai";

    async fn mount(mut self, at: &Mount<'_>) -> anyhow::Result<()> {
        // A preset's row must not hide the host's settings for a built-in name.
        for entry in catalog::BUILT_IN.iter().filter(|_| !at.in_preset) {
            self.providers.entry(entry.name.to_owned()).or_default();
        }
        for (name, profile) in self.providers {
            let provider = profile.build(&name, at.host).with_context(|| format!("provider `{name}`"))?;
            at.scope.add(Arc::new(provider));
        }
        Ok(())
    }
}

/// The key in `variable`, looked up for each request and hidden from commands.
pub(super) fn key(host: &Host, variable: &str) -> anyhow::Result<Key> {
    // The error omits the value, since a common mistake is to put the key itself here.
    ensure!(
        !variable.is_empty() && variable.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
        "apiKeyEnv takes the name of a variable, such as MY_API_KEY, and not the key"
    );
    host.scope.add(KeyName(variable.to_owned()));
    let (env, name) = (host.env.clone(), variable.to_owned());
    Ok(Key { variable: name.clone(), lookup: Arc::new(move || env.credential(&name)) })
}

pub(super) fn base_url(address: &str) -> anyhow::Result<Url> {
    address.parse().with_context(|| format!("the base URL `{address}` is not valid"))
}

pub(super) fn idle_timeout(millis: Option<NonZeroU64>) -> Duration {
    Duration::from_millis(millis.map_or(300_000, NonZeroU64::get))
}
