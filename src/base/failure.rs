//! Why a request, a turn or a child failed, in the shape that dsh's logs and plugins use.

use serde::{Deserialize, Serialize};

use super::Code;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Failure {
    pub code: Code,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The milliseconds that the provider asked us to wait.
    #[serde(rename = "providerRetryAfterMs", default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u64>,
}

impl Failure {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), status: None, retry_after: None }
    }

    pub(crate) fn storage(error: std::io::Error) -> Self {
        Self::new(Code::Storage, error.to_string())
    }

    /// The conversation does not fit the model; a shorter one may.
    pub(crate) fn is_overflow(&self) -> bool {
        self.code == Code::ContextWindowExceeded
    }

    /// Every other agent would fail in the same way.
    pub(crate) fn is_fatal(&self) -> bool {
        self.is_account_error()
            || matches!(self.code, Code::PluginsStopped | Code::Storage | Code::BranchFailed)
    }

    /// The API key or the account balance is the problem, so every other request will fail too.
    pub(crate) fn is_account_error(&self) -> bool {
        matches!(self.code, Code::Auth | Code::Quota | Code::MissingCredential | Code::InvalidCredential)
    }
}
