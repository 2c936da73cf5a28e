//! An access token, and when to replace it.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// How long before its end a token is replaced, in seconds.
const MARGIN: u64 = 300;

/// Times are in seconds since 1970. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Token {
    pub secret: String,
    refresh_at: u64,
    expires_at: u64,
}

impl Token {
    /// With no stated end, it is used until it is refused.
    pub(super) fn new(secret: String, expires_at: Option<u64>) -> Self {
        let expires_at = expires_at.unwrap_or(u64::MAX);
        // A token that lives for less than the margin must still serve more than one request.
        let margin = MARGIN.min(expires_at.saturating_sub(now()) / 2);
        Self { secret, refresh_at: expires_at - margin, expires_at }
    }

    /// Whether it needs no refresh. `refused` is a token that the provider has turned down.
    pub(super) fn is_fresh(&self, refused: Option<&str>) -> bool {
        now() < self.refresh_at && refused != Some(self.secret.as_str())
    }

    /// Whether it can stand in while a refresh fails.
    pub(super) fn is_usable(&self, refused: Option<&str>) -> bool {
        now() < self.expires_at && refused != Some(self.secret.as_str())
    }
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
