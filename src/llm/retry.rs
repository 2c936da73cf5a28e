//! Which failures are tried again, and after how long.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::base::{Code, Failure};

const DEFAULT_RETRIES: u32 = 5;
const DEFAULT_MAX_WAIT: Duration = Duration::from_secs(600);
const TRANSIENT: &[Code] = &[
    Code::EmptyResponse,
    Code::MalformedResponse,
    Code::RateLimit,
    Code::Server,
    Code::StreamClosed,
    Code::Timeout,
    Code::Transport,
];

/// When a failed request is made again.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub(crate) struct RetryPolicy {
    mode: Mode,
    /// The most retries of one request, in place of the mode's.
    max_retries: Option<u32>,
    /// The failure codes to retry, in place of the mode's.
    retryable_codes: Option<Vec<String>>,
    #[serde(deserialize_with = "Backoff::checked")]
    backoff: Backoff,
    /// How long a request waits for a provider that is down. Ten minutes by default.
    max_outage_ms: Option<u32>,
    /// The longest `Retry-After` that is waited out. Ten minutes by default.
    max_retry_after_ms: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    /// Retry transient failures five times.
    #[default]
    Normal,
    /// Retry without limit, except when the account, the model's name or the conversation's size or content is at fault.
    Always,
}

/// The wait doubles from `initialDelayMs` to `maxDelayMs`, and varies by `jitterRatio`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
struct Backoff {
    initial_delay_ms: f64,
    max_delay_ms: f64,
    jitter_ratio: f64,
}

impl Default for Backoff {
    fn default() -> Self {
        Self { initial_delay_ms: 500.0, max_delay_ms: 10_000.0, jitter_ratio: 0.1 }
    }
}

impl Backoff {
    fn checked<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let backoff @ Self { initial_delay_ms, max_delay_ms, jitter_ratio } =
            Self::deserialize(deserializer)?;
        if !(initial_delay_ms > 0.0 && initial_delay_ms <= max_delay_ms) {
            Err(D::Error::custom(format!(
                "initialDelayMs ({initial_delay_ms}) must be above 0 and at most maxDelayMs ({max_delay_ms})"
            )))
        } else if !(0.0..=1.0).contains(&jitter_ratio) {
            Err(D::Error::custom("jitterRatio must be from 0 to 1"))
        } else {
            Ok(backoff)
        }
    }
}

impl RetryPolicy {
    /// The policy with its defaults filled in, in the shape that dsh gives to plugins.
    pub(crate) fn resolved(&self) -> Value {
        let Backoff { initial_delay_ms, max_delay_ms, jitter_ratio } = self.backoff;
        let mut policy = json!({
            "mode": "always", "initialDelayMs": initial_delay_ms, "maxDelayMs": max_delay_ms, "jitterRatio": jitter_ratio,
        });
        if matches!(self.mode, Mode::Normal) {
            policy["mode"] = json!("normal");
            policy["maxRetries"] = json!(self.max_retries.unwrap_or(DEFAULT_RETRIES));
            policy["retryableCodes"] =
                self.retryable_codes.as_ref().map_or_else(|| json!(TRANSIENT), |codes| json!(codes));
        }
        policy
    }

    /// How long to wait after `failure`, when `retries` were made before it, or `None` to give up.
    ///
    /// `random`, from 0 to 1, is the jitter that spreads out requests that failed together.
    pub(super) fn delay(&self, failure: &Failure, retries: u32, random: f64) -> Option<Duration> {
        let limit = self.max_retries.unwrap_or(match self.mode {
            Mode::Normal => DEFAULT_RETRIES,
            Mode::Always => u32::MAX,
        });
        (retries < limit && self.is_retryable(failure)).then(|| self.backoff(failure, retries, random))
    }

    pub(super) fn backoff(&self, failure: &Failure, retries: u32, random: f64) -> Duration {
        let Backoff { initial_delay_ms, max_delay_ms, jitter_ratio } = self.backoff;
        let base = (initial_delay_ms * f64::from(retries).exp2()).min(max_delay_ms);
        let own = (base * (1.0 + jitter_ratio * (2.0 * random - 1.0))).min(max_delay_ms);
        let asked = failure.retry_after.map_or(0.0, |ms| ms as f64 + base * jitter_ratio * random);
        Duration::from_millis(own.max(asked).round() as u64)
    }

    pub(super) fn is_retryable(&self, failure: &Failure) -> bool {
        match (&self.retryable_codes, self.mode) {
            (Some(codes), _) => codes.iter().any(|code| code == failure.code.as_str()),
            (None, _) if failure.is_overflow() => false,
            (None, Mode::Normal) => failure.should_retry.unwrap_or_else(|| TRANSIENT.contains(&failure.code)),
            (None, Mode::Always) => {
                !failure.is_account_error()
                    && !matches!(failure.code, Code::ContentFilter | Code::UnknownModel)
            }
        }
    }

    /// Whether the user has said how often a request may be sent.
    pub(super) fn has_own_limit(&self) -> bool {
        self.max_retries.is_some()
    }

    /// How long to wait in an outage, or `None` for not at all. `is_known` says that the server is known to exist.
    pub(super) fn max_outage(&self, is_known: bool) -> Option<Duration> {
        match (self.max_outage_ms, self.mode) {
            (Some(ms), _) => Some(Duration::from_millis(ms.into())),
            _ if self.has_own_limit() => None,
            (None, Mode::Always) => Some(Duration::MAX),
            (None, Mode::Normal) => is_known.then_some(DEFAULT_MAX_WAIT),
        }
    }

    pub(super) fn max_retry_after(&self) -> Duration {
        self.max_retry_after_ms.map_or(DEFAULT_MAX_WAIT, |ms| Duration::from_millis(ms.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delay(policy: &str, failure: &Failure, retries: u32, random: f64) -> Option<u128> {
        let policy: RetryPolicy = serde_json::from_str(policy).unwrap();
        policy.delay(failure, retries, random).map(|delay| delay.as_millis())
    }

    #[test]
    fn delays_double_with_jitter_until_the_retries_run_out() {
        let failure = Failure::new(Code::Server, "");
        let delays: Vec<_> = (0..9).map_while(|retries| delay("{}", &failure, retries, 0.5)).collect();
        assert_eq!(delays, [500, 1000, 2000, 4000, 8000]);
        assert_eq!([0.0, 1.0].map(|random| delay("{}", &failure, 0, random)), [Some(450), Some(550)]);
    }

    #[test]
    fn a_long_retry_after_is_waited_out() {
        let failure = Failure { retry_after: Some(60_000), ..Failure::new(Code::RateLimit, "") };
        assert_eq!(delay("{}", &failure, 0, 0.0), Some(60_000));
    }

    #[test]
    fn the_mode_and_the_codes_choose_what_is_retried() {
        let invalid = Failure::new(Code::InvalidRequest, "");
        assert_eq!(delay("{}", &invalid, 0, 0.5), None);
        assert_eq!(delay(r#"{"retryableCodes":["INVALID_REQUEST"]}"#, &invalid, 0, 0.5), Some(500));
        assert_eq!(delay(r#"{"mode":"always"}"#, &invalid, 5000, 1.0), Some(10_000));
        assert_eq!(delay(r#"{"mode":"always"}"#, &Failure::new(Code::Auth, ""), 0, 0.5), None);
    }

    #[test]
    fn a_senseless_policy_is_refused() {
        for policy in
            [r#"{"tries":1}"#, r#"{"backoff":{"jitterRatio":2}}"#, r#"{"backoff":{"initialDelayMs":0}}"#]
        {
            assert!(serde_json::from_str::<RetryPolicy>(policy).is_err(), "{policy}");
        }
    }
}
