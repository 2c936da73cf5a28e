//! Which failures are tried again, and after how long.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::base::{Code, Failure};

const DEFAULT_RETRIES: u32 = 5;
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
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    /// Retry transient failures five times.
    #[default]
    Normal,
    /// Retry without limit, except when the account or the size of the conversation is at fault.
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
    /// How long to wait after `failure`, when `retries` were made before it, or `None` to give up.
    ///
    /// `random`, from 0 to 1, is the jitter that spreads out requests that failed together.
    pub(super) fn delay(&self, failure: &Failure, retries: u32, random: f64) -> Option<Duration> {
        if !self.allows(failure, retries) {
            return None;
        }
        let Backoff { initial_delay_ms, max_delay_ms, jitter_ratio } = self.backoff;
        let base = (initial_delay_ms * f64::from(retries).exp2()).min(max_delay_ms);
        let own = (base * (1.0 + jitter_ratio * (2.0 * random - 1.0))).min(max_delay_ms);
        let asked = failure.retry_after.map_or(0.0, |ms| ms as f64 + base * jitter_ratio * random);
        Some(Duration::from_millis(own.max(asked).round() as u64))
    }

    fn allows(&self, failure: &Failure, retries: u32) -> bool {
        let (limit, retryable) = match self.mode {
            Mode::Normal => (DEFAULT_RETRIES, TRANSIENT.contains(&failure.code)),
            Mode::Always => (u32::MAX, !failure.is_account_error() && !failure.is_overflow()),
        };
        retries < self.max_retries.unwrap_or(limit)
            && self
                .retryable_codes
                .as_ref()
                .map_or(retryable, |codes| codes.iter().any(|code| code == failure.code.as_str()))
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
        assert_eq!(delay(r#"{"retryableCodes":[Code::InvalidRequest]}"#, &invalid, 0, 0.5), Some(500));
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
