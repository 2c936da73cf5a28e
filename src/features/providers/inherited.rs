//! How much of the catalogue's row a user's provider inherits.

use super::catalog::{self, Details};
use super::platform::Platform;
use super::profile::{Api, ProviderConfig};
use crate::llm::Quirks;

#[derive(Default)]
pub(super) struct Inherited {
    pub address: Option<&'static str>,
    pub key: Option<&'static str>,
    pub platform: Option<Platform>,
    pub details: Option<Details>,
    /// The row's quirks, if they are for the protocol in use.
    pub quirks: Option<Quirks>,
    /// Efforts are sent as the protocol names them, and not fitted to each model.
    pub keeps_efforts: bool,
}

impl Inherited {
    pub(super) fn by(config: &ProviderConfig, name: &str) -> anyhow::Result<Self> {
        let row = match config.platform {
            Some(platform) => {
                let mut rows = catalog::row(name).into_iter().chain(catalog::rows());
                rows.find(|row| row.platform() == Some(platform))
            }
            None => catalog::row(name),
        };
        let Some(row) = row else { return Ok(Self::default()) };
        // The user may have described this server before the catalogue had the name. It must not get the row's key.
        let is_own_server = config.base_url.is_some() && config.platform.is_none() && !row.is_original();
        if is_own_server && config.api.is_some() {
            return Ok(Self::default());
        }
        let details = row.details()?;
        let is_for_chat = config.base_url.is_some() || config.has_compat();
        let quirks = match config.api {
            Some(Api::OpenaiCompletions) if row.name == "openai" => Some(Quirks::OPENAI),
            None if row.name == "openai" && is_for_chat => Some(Quirks::OPENAI),
            api => api.is_none_or(|api| api == details.api).then_some(details.quirks),
        };
        Ok(Self {
            address: row.address,
            key: row.key.filter(|_| !is_own_server),
            // Azure's only credential is the key, and each of its users has an address of their own.
            platform: details.platform.filter(|platform| !is_own_server || *platform == Platform::Azure),
            details: Some(details),
            quirks,
            keeps_efforts: row.is_original() && (row.name != "openai" || quirks == Some(Quirks::OPENAI)),
        })
    }
}
