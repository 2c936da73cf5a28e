//! An MCP server's connection settings: endpoint, timeouts and reconnect policy.

use std::collections::{BTreeMap, HashMap};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use reqwest::header::{HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

pub(crate) struct Options {
    /// The namespace of its tools.
    pub name: String,
    pub endpoint: Endpoint,
    pub call_timeout: Duration,
    /// For the handshake and the tool list together.
    pub startup_timeout: Duration,
    /// Whether a failed first connection is an error rather than a warning.
    pub required: bool,
    pub max_instruction_bytes: usize,
    pub reconnect: Reconnect,
}

impl Options {
    pub(crate) fn new(name: String, endpoint: Endpoint) -> Self {
        Self {
            name,
            endpoint,
            call_timeout: Duration::from_secs(60),
            startup_timeout: Duration::from_secs(60),
            required: false,
            max_instruction_bytes: 32 * 1024,
            reconnect: Reconnect::default(),
        }
    }
}

pub(crate) enum Endpoint {
    /// `env` is added to qdsh's environment, from which API keys have been removed.
    Stdio {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        cwd: PathBuf,
    },
    Http {
        url: Url,
        headers: HashMap<HeaderName, HeaderValue>,
    },
}

impl Endpoint {
    /// Its errors quote neither the address nor a header's value, which may hold a key.
    pub(crate) fn http(url: &str, headers: BTreeMap<String, String>) -> anyhow::Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.context("`url` must be an http:// or https:// address")?;
        let headers = headers.into_iter().map(|(name, value)| {
            let header = name.parse().with_context(|| format!("{name:?} cannot name a header"))?;
            let mut value = HeaderValue::from_str(value.trim())
                .with_context(|| format!("the header `{name}` must be one line of text"))?;
            value.set_sensitive(true);
            Ok((header, value))
        });
        Ok(Self::Http { url, headers: headers.collect::<anyhow::Result<_>>()? })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct Reconnect {
    enabled: bool,
    /// It doubles with each failure in a row.
    initial_delay_ms: NonZeroU64,
    /// Also how long a connection must last for earlier failures to be forgotten.
    max_delay_ms: NonZeroU64,
    max_attempts: NonZeroU32,
}

impl Default for Reconnect {
    fn default() -> Self {
        Self {
            enabled: true,
            initial_delay_ms: const { NonZeroU64::new(500).unwrap() },
            max_delay_ms: const { NonZeroU64::new(30_000).unwrap() },
            max_attempts: const { NonZeroU32::new(10).unwrap() },
        }
    }
}

impl Reconnect {
    /// The wait before the next attempt, when `spent` have been made. `None` means give up.
    pub(super) fn delay(&self, spent: u32) -> Option<Duration> {
        let doubled = self.initial_delay_ms.get().saturating_mul(2_u64.saturating_pow(spent));
        (self.enabled && spent < self.max_attempts.get())
            .then(|| Duration::from_millis(doubled).min(self.longest_delay()))
    }

    pub(super) fn longest_delay(&self) -> Duration {
        Duration::from_millis(self.max_delay_ms.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_the_ceiling_and_then_run_out() {
        let delays = [0, 1, 9, 10].map(|spent| Reconnect::default().delay(spent).map(|d| d.as_millis()));
        assert_eq!(delays, [Some(500), Some(1000), Some(30_000), None]);
    }
}
