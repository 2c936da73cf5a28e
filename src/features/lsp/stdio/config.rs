//! The settings of one server.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::services::lsp::Languages;
use crate::services::shell::PipedChild;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ServerConfig {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    pub extension_to_language: Languages,
    #[serde(default)]
    pub initialization_options: Value,
    /// The answer to each item of `workspace/configuration`.
    #[serde(default)]
    pub configuration: Value,
    max_message_bytes: Option<NonZeroUsize>,
    max_stderr_bytes: Option<NonZeroUsize>,
    max_document_bytes: Option<NonZeroU64>,
    shutdown_timeout_ms: Option<NonZeroU32>,
    kill_grace_ms: Option<NonZeroU32>,
}

impl ServerConfig {
    pub(super) fn max_message_bytes(&self) -> usize {
        self.max_message_bytes.map_or(16_000_000, NonZeroUsize::get)
    }

    pub(super) fn max_stderr_bytes(&self) -> usize {
        self.max_stderr_bytes.map_or(PipedChild::TAIL_BYTES, NonZeroUsize::get)
    }

    pub(super) fn max_document_bytes(&self) -> u64 {
        self.max_document_bytes.map_or(4_000_000, NonZeroU64::get)
    }

    pub(super) fn shutdown_timeout(&self) -> Duration {
        Duration::from_millis(self.shutdown_timeout_ms.map_or(5000, NonZeroU32::get).into())
    }

    /// How long a server has to give up a cancelled request, and between SIGTERM and SIGKILL.
    pub(super) fn kill_grace(&self) -> Duration {
        Duration::from_millis(self.kill_grace_ms.map_or(2000, NonZeroU32::get).into())
    }
}
