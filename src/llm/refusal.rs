//! A provider's error, turned into a [`Failure`].

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use serde_json::Value;

use super::causes::code_of;
use crate::base::Failure;

/// The most characters of a provider's text that a message quotes.
const MAX_QUOTE: usize = 600;

/// The failure that `body` describes. `status` is `None` for an error inside a successful response.
pub(crate) fn failure(status: Option<u16>, body: &str) -> Failure {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error = error_in(&json);
    let stated =
        status.or_else(|| error["code"].as_u64()?.try_into().ok().filter(|code| (400..600).contains(code)));
    let mut text = text_in(error).unwrap_or(body).trim().to_owned();
    let mut labels = labels_of(error);

    // OpenRouter's own message says little, and the error of the provider behind it is in `raw`.
    let raw = &error["metadata"]["raw"];
    let parsed: Option<Value> = raw.as_str().and_then(|raw| serde_json::from_str(raw).ok());
    let upstream = error_in(parsed.as_ref().unwrap_or(raw));
    if let Some(cause) = text_in(upstream).or(raw.as_str()) {
        let name = error["metadata"]["provider_name"].as_str().map(|name| format!(" ({name})"));
        text += &format!("{}: {}", name.unwrap_or_default(), cause.trim());
        labels += &labels_of(upstream);
    }

    let code = code_of(stated, &format!("{labels} {text}"));
    let lead = match stated {
        Some(status) => format!("the provider answered HTTP {status}"),
        None => "the provider reported an error".to_owned(),
    };
    // Anthropic's message for an unknown model is only its name.
    let kind = if text.starts_with("model: ") { "unknown " } else { "" };
    let message = if text.is_empty() { lead } else { format!("{lead}: {kind}{text}") };
    Failure { status: stated, retry_after: retry_delay(error), ..Failure::new(code, message) }
}

/// Gemini wraps its error in a list, OpenRouter may put one in a choice, and others have no wrapper at all.
fn error_in(json: &Value) -> &Value {
    let json = json.get(0).unwrap_or(json);
    let is_bare = json["error"].is_string() && json["message"].is_string();
    [&json["error"], &json["choices"][0]["error"]]
        .into_iter()
        .find(|error| !error.is_null() && !is_bare)
        .unwrap_or(json)
}

fn text_in(error: &Value) -> Option<&str> {
    error.as_str().or_else(|| ["message", "Message", "detail"].iter().find_map(|key| error[key].as_str()))
}

/// The parts of an error that are meant for programs.
fn labels_of(error: &Value) -> String {
    let labels = ["type", "code", "status", "details"].map(|key| &error[key]);
    labels.into_iter().chain([&error["metadata"]["reason"]]).map(|label| format!("{label} ")).collect()
}

/// Google names the wait in the body, as in `"retryDelay": "23s"`.
fn retry_delay(error: &Value) -> Option<u64> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    retry_after(delay.strip_suffix('s')?, SystemTime::now())
}

/// Makes a provider's error safe to display: one line of limited length, with the API key redacted.
pub(crate) fn sanitize_message(message: &str, key: Option<&str>) -> String {
    // Colour codes only: read as an escape sequence, a stray escape byte would take the next letter with it.
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));
    let message = COLOUR.replace_all(message, "");
    let message = key.map_or_else(|| message.to_string(), |key| redact(&message, key));
    let mut chars = message.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = chars.by_ref().take(MAX_QUOTE).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

/// A very short key is a placeholder that may occur inside other words, so it is redacted only as a whole word.
pub(crate) fn redact(message: &str, key: &str) -> String {
    const HIDDEN: &str = "[redacted]";
    if key.len() >= 8 {
        return message.replace(key, HIDDEN);
    }
    message.split(' ').map(|word| if word == key { HIDDEN } else { word }).collect::<Vec<_>>().join(" ")
}

/// The milliseconds that a `Retry-After` header asks for, given as seconds or as a date.
pub(super) fn retry_after(header: &str, now: SystemTime) -> Option<u64> {
    let wait = match header.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => httpdate::parse_http_date(header).ok()?.duration_since(now).ok()?,
    };
    wait.as_millis().try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Code;

    #[test]
    fn the_status_and_the_wording_choose_the_code() {
        for (status, body, expected) in [
            (Some(401), "", Code::Auth),
            (Some(402), "", Code::Quota),
            (Some(429), r#"{"error":{"code":"insufficient_quota","message":"pay"}}"#, Code::Quota),
            (Some(429), "slow down", Code::RateLimit),
            (
                Some(400),
                r#"{"error":{"message":"maximum context length is 9"}}"#,
                Code::ContextWindowExceeded,
            ),
            (Some(400), r#"{"error":{"message":"Model Not Exist"}}"#, Code::UnknownModel),
            (Some(422), "[]", Code::InvalidRequest),
            (Some(503), "<html>", Code::Server),
            (Some(404), "", Code::Other("HTTP_404".to_owned())),
            (None, r#"{"error":{"code":429}}"#, Code::RateLimit),
            (None, r#"{"error":"oops"}"#, Code::Server),
        ] {
            assert_eq!(failure(status, body).code, expected, "{body}");
        }
    }

    #[test]
    fn a_message_is_one_bounded_line_without_the_key() {
        let message = failure(Some(401), r#"{"error":{"message":"bad\n\u001bkey 'sk-12345678'"}}"#).message;
        assert_eq!(
            sanitize_message(&message, Some("sk-12345678")),
            "the provider answered HTTP 401: bad  key '[redacted]'"
        );
        assert_eq!(sanitize_message("bad key k", Some("k")), "bad key [redacted]");
        assert_eq!(sanitize_message(&"é".repeat(9999), None).chars().count(), MAX_QUOTE + 1);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait = |header| retry_after(header, SystemTime::UNIX_EPOCH);
        assert_eq!(wait("1.5"), Some(1500));
        assert_eq!(wait("Thu, 01 Jan 1970 00:01:00 GMT"), Some(60_000));
        assert_eq!([wait("-1"), wait("NaN"), wait("soon")], [None; 3]);
    }
}
