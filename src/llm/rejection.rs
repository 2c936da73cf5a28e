//! A response that is not a stream, read as a [`Failure`] with the provider's advice on trying again.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use serde_json::Value;

use super::refusal;
use super::wait::timeout;
use crate::base::{Code, Failure};

/// Reading an error's body stops after this many bytes.
const MAX_ERROR_BYTES: usize = 64 << 10;

/// `patience` limits the time for reading the body.
pub(super) async fn read_failure(mut response: Response, patience: Duration) -> Failure {
    let status = response.status();
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let millis = header("retry-after-ms").and_then(|text| text.parse::<f64>().ok()).filter(|ms| *ms >= 0.0);
    let retry_after = millis
        .map(|ms| ms.ceil() as u64)
        .or_else(|| refusal::retry_after(header("retry-after")?, SystemTime::now()));
    let should_retry = header("x-should-retry").and_then(|text| text.parse().ok());
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
    };
    timeout(patience, read).await;
    let body = String::from_utf8_lossy(&body);
    let is_error = |json: Value| !json["error"].is_null() || !json[0]["error"].is_null();
    let mut failure = if !status.is_success() {
        refusal::failure(Some(status.as_u16()), &body)
    } else if serde_json::from_str(&body).is_ok_and(is_error) {
        refusal::failure(None, &body)
    } else {
        Failure::new(Code::InvalidResponse, format!("the answer is not a stream; check the base URL: {body}"))
    };
    // An empty account does not fill by waiting, so a 402 that names a wait is about something that passes.
    if failure.status == Some(402) && retry_after.is_some() {
        failure.code = Code::RateLimit;
    }
    Failure { retry_after: retry_after.or(failure.retry_after), should_retry, ..failure }
}
