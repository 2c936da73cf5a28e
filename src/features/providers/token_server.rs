//! Requests to a server that issues short-lived credentials.

use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;

use crate::base::{Code, Failure, Http, transport};
use crate::llm::refusal::sanitize_message;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 1 << 20;
/// A longer cause would push the fix out of the message.
const MAX_CAUSE_CHARS: usize = 300;

/// The whole answer, whatever its status.
pub(super) async fn send(
    http: &Http,
    mut request: reqwest::Request,
) -> Result<http::Response<Bytes>, Failure> {
    let server = request.url().origin().ascii_serialization();
    let unreachable = |error: reqwest::Error| transport(&format!("cannot reach {server}"), &error);
    *request.timeout_mut() = Some(TIMEOUT);
    let client = http.client(request.url())?;
    let response = client.execute(request).await.map_err(unreachable)?;
    let mut answer = http::Response::new(Bytes::new());
    (*answer.status_mut(), *answer.headers_mut()) = (response.status(), response.headers().clone());
    let (body, is_cut) = Http::read_up_to(response, MAX_ANSWER_BYTES).await.map_err(unreachable)?;
    if is_cut {
        let message = format!("the answer of {server} is larger than {} MiB", MAX_ANSWER_BYTES >> 20);
        return Err(Failure::new(Code::InvalidCredential, message));
    }
    *answer.body_mut() = body.into();
    Ok(answer)
}

/// The server's own words, unless it answered with success. They may quote a secret that it was sent.
pub(super) fn refusal(answer: &http::Response<Bytes>) -> Option<Failure> {
    let status = answer.status().as_u16();
    let code = match status {
        200..300 => return None,
        408 | 429 | 500.. => Code::Server,
        _ => Code::InvalidCredential,
    };
    let body = String::from_utf8_lossy(answer.body());
    let json: Value = serde_json::from_str(&body).unwrap_or_default();
    let error = &json["error"];
    let parts = [error, &json["error_description"], &error["code"], &error["message"]];
    let parts: Vec<_> = parts.into_iter().filter_map(Value::as_str).collect();
    let cause = if parts.is_empty() { body.trim().to_owned() } else { parts.join(": ") };
    Some(Failure::new(code, format!("the token server answered HTTP {status}: {cause}")))
}

/// One line with `what` failed, the cause without `secrets`, and `fix` unless waiting may be enough.
pub(super) fn explain(what: &str, failure: Failure, secrets: &[&str], fix: &str) -> Failure {
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let cause = secrets.fold(failure.message.clone(), |text, secret| text.replace(secret, "[redacted]"));
    let cause: String = sanitize_message(&cause, None).chars().take(MAX_CAUSE_CHARS).collect();
    let fix = if failure.is_account_error() { format!(". {fix}") } else { String::new() };
    Failure { message: format!("{what}: {}{fix}", cause.trim_end_matches('.')), ..failure }
}
