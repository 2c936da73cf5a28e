//! Why a request failed, in the shape that dsh's logs and plugins use.

use serde::{Deserialize, Serialize};

/// The values of [`Failure::code`]. Any other HTTP status gives `HTTP_<status>`.
pub(crate) mod code {
    pub(crate) const AUTH: &str = "AUTH";
    pub(crate) const CONTENT_FILTER: &str = "CONTENT_FILTER";
    pub(crate) const CONTEXT_WINDOW_EXCEEDED: &str = "CONTEXT_WINDOW_EXCEEDED";
    pub(crate) const EMPTY_RESPONSE: &str = "EMPTY_RESPONSE";
    pub(crate) const INVALID_CREDENTIAL: &str = "INVALID_CREDENTIAL";
    pub(crate) const INVALID_REQUEST: &str = "INVALID_REQUEST";
    pub(crate) const INVALID_RESPONSE: &str = "INVALID_RESPONSE";
    pub(crate) const MALFORMED_RESPONSE: &str = "MALFORMED_RESPONSE";
    pub(crate) const MISSING_CREDENTIAL: &str = "MISSING_CREDENTIAL";
    /// The plugin thread has died, so plugin guards can no longer check tool calls.
    pub(crate) const PLUGINS_STOPPED: &str = "PLUGINS_STOPPED";
    pub(crate) const QUOTA: &str = "QUOTA";
    pub(crate) const RATE_LIMIT: &str = "RATE_LIMIT";
    pub(crate) const SERVER: &str = "SERVER";
    /// The log cannot be written.
    pub(crate) const STORAGE: &str = "STORAGE";
    pub(crate) const STREAM_CLOSED: &str = "STREAM_CLOSED";
    pub(crate) const TIMEOUT: &str = "TIMEOUT";
    pub(crate) const TRANSPORT: &str = "TRANSPORT";
    pub(crate) const UNKNOWN_MODEL: &str = "UNKNOWN_MODEL";
    pub(crate) const UNSUPPORTED_REASONING_EFFORT: &str = "UNSUPPORTED_REASONING_EFFORT";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Failure {
    pub code: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The milliseconds that the provider asked us to wait.
    #[serde(rename = "providerRetryAfterMs", default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
}

impl Failure {
    pub(crate) fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), status: None, retry_after: None }
    }

    /// The conversation does not fit the model; a shorter one may.
    pub(crate) fn is_overflow(&self) -> bool {
        self.code == code::CONTEXT_WINDOW_EXCEEDED
    }

    /// Every other agent would fail in the same way.
    pub(crate) fn is_fatal(&self) -> bool {
        self.is_account_error() || matches!(&*self.code, code::PLUGINS_STOPPED | code::STORAGE)
    }

    /// The API key or the account balance is the problem, so every other request will fail too.
    pub(crate) fn is_account_error(&self) -> bool {
        matches!(&*self.code, code::AUTH | code::QUOTA | code::MISSING_CREDENTIAL | code::INVALID_CREDENTIAL)
    }
}
