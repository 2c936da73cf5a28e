//! Providers whose address and credential take more than a base URL and a key.

use std::sync::Arc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::Services;
use super::profile::ProviderConfig;
use crate::base::{Code, Failure};
use crate::llm::{Key, Signer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Platform {
    Azure,
    Bedrock,
    Codex,
    Vertex,
}

/// What a platform works from.
pub(super) struct Given<'a> {
    pub services: &'a Services,
    pub config: &'a ProviderConfig,
    /// The user's `baseURL`, or else the catalogue's address.
    pub base_url: Option<Url>,
    /// The key in the user's `apiKeyEnv`, or else in the catalogue's variable. It may be unset.
    pub key: Option<Key>,
}

pub(super) struct Connection {
    pub base_url: Url,
    pub signer: Arc<dyn Signer>,
}

impl Platform {
    /// Makes no request. What is missing fails each use of the provider, and not the configuration.
    pub(super) fn connect(self, given: Given<'_>) -> Connection {
        let connected = match self {
            Self::Azure => super::azure::connect(given),
            Self::Vertex => super::vertex::connect(given),
            Self::Codex => super::codex::connect(given),
            Self::Bedrock => super::bedrock::connect(given),
        };
        connected.unwrap_or_else(|failure| Connection {
            base_url: "https://unconfigured.invalid".parse().expect("it is a URL"),
            signer: Arc::new(Unusable(failure)),
        })
    }
}

/// For a fault in the provider's settings. Every request would fail in the same way, so the code is one that stops a run.
pub(super) fn invalid(cause: impl ToString) -> Failure {
    Failure::new(Code::InvalidCredential, cause.to_string())
}

/// Fails every request before it is sent.
struct Unusable(Failure);

#[async_trait]
impl Signer for Unusable {
    fn check(&self) -> Result<(), Failure> {
        Err(self.0.clone())
    }

    async fn sign(&self, _: &mut reqwest::Request) -> Result<Option<String>, Failure> {
        Err(self.0.clone())
    }

    fn source(&self) -> String {
        "the provider's settings".to_owned()
    }
}
