//! Why a request, a turn or a child failed, in the shape that dsh's logs and plugins use.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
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
    /// Whether the provider says that another attempt may pass.
    #[serde(skip)]
    pub should_retry: Option<bool>,
}

/// Turns a panic in `work` into a failure, so that whoever waits for the result gets one.
pub(crate) fn catch_panic<T>(work: impl Future<Output = T>) -> impl Future<Output = Result<T, Failure>> {
    AssertUnwindSafe(work).catch_unwind().map(|outcome| {
        outcome.map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Failure::new(Code::Internal, format!("qdsh has a bug, and panicked: {cause}"))
        })
    })
}

impl Failure {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), status: None, retry_after: None, should_retry: None }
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
            || matches!(self.code, Code::ProviderUnavailable | Code::UnknownModel)
            || matches!(
                self.code,
                Code::PluginsStopped | Code::Storage | Code::BranchFailed | Code::MachineLimit
            )
    }

    /// The API key or the account balance is the problem, so every other request will fail too.
    pub(crate) fn is_account_error(&self) -> bool {
        matches!(self.code, Code::Auth | Code::Quota | Code::MissingCredential | Code::InvalidCredential)
    }
}
