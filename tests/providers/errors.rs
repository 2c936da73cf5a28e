//! Providers' errors, in the shapes and words that each uses. The bodies are model-written.

use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{failure_of, impatient};
use crate::support::*;

/// A provider that gives every request the same answer. `head` is the status, and any headers.
fn refusing(head: &str, body: &Value) -> (World, Site) {
    let answer =
        (format!("{}\r\ncontent-type: application/json", head.replace('\n', "\r\n")), body.to_string());
    let site = Site::start(move |_| answer.clone());
    (impatient().env("DEEPSEEK_BASE_URL", &site.url()), site)
}

fn error(message: &str) -> Value {
    json!({ "error": { "message": message } })
}

/// Checks the code, that the message has `cause`, and whether the request was sent again.
#[track_caller]
fn expect(head: &str, body: Value, code: &str, cause: &str, is_retried: bool) {
    let (world, site) = refusing(head, &body);
    world.headless().exits(1).stderr.has(cause).lacks("{\"");
    assert_eq!(failure_of(&world)["code"], code, "{body}");
    assert_eq!(site.seen.lock().len() > 1, is_retried, "{body}");
}

#[test]
fn colour_codes_are_dropped_from_a_cause() {
    let (world, _site) = refusing("400 Bad", &error("no \u{1b}[1;31msuch\u{1b}[0m field"));
    world.headless().exits(1).stderr.has("no such field");
}

#[test]
fn a_wrong_key_is_named_whatever_the_status() {
    let gemini =
        json!([{ "error": { "code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT" } }]);
    let xai =
        json!({ "code": "Client specified an invalid argument", "error": "Incorrect API key provided." });
    expect("400 Bad", gemini, "AUTH", "API key not valid. (check DEEPSEEK_API_KEY)", false);
    expect("400 Bad", xai, "AUTH", "Incorrect API key provided. (check DEEPSEEK_API_KEY)", false);
    let litellm = json!({ "error": { "message": "No connected db.", "type": "no_db_connection" } });
    expect("400 Bad", litellm, "AUTH", "No connected db. (check DEEPSEEK_API_KEY)", false);
}

#[test]
fn an_unknown_model_is_known_by_each_wording() {
    let anthropic = json!({ "type": "error", "error": { "type": "not_found_error", "message": "model: m" } });
    expect("404 No", anthropic, "UNKNOWN_MODEL", "unknown model: m", false);
    let bedrock = json!({ "message": "The provided model identifier is invalid." });
    expect("400 Bad", bedrock, "UNKNOWN_MODEL", "identifier is invalid", false);
    for message in [
        "The model `m` does not exist.",
        "models/m is not found for API version v1",
        "a/m is not a valid model ID",
        "model 'm' not found, try pulling it first",
        "Invalid model: m",
        "/responses: Invalid model name passed in model=m",
    ] {
        expect("404 No", error(message), "UNKNOWN_MODEL", message, false);
    }
    expect("404 No", error("No endpoints found that support image input"), "HTTP_404", "image", false);
}

#[test]
fn a_wrong_key_or_model_stops_a_fan_out() {
    for message in ["Please pass a valid API key", "The model `m` does not exist"] {
        let (world, site) = refusing("400 Bad", &error(message));
        let script = "return pipeline([...Array(50).keys()], n => agent(String(n)))";
        world.workflow(script, &["--concurrency", "2"]).exits(1).stderr.has(message);
        assert!(site.seen.lock().len() < 10);
    }
}

#[test]
fn an_empty_account_is_not_waited_for() {
    let details = json!({ "error_code": "enforced_spend_limit_reached" });
    let capped = json!({ "error": { "type": "rate_limit_error", "message": "Paused", "details": details } });
    expect("429 Many", capped, "QUOTA", "Paused", false);
    expect("400 Bad", error("You have reached your specified API usage limits."), "QUOTA", "limits", false);
    expect(
        "429 Many",
        json!({ "error": { "code": "insufficient_quota", "message": "Pay" } }),
        "QUOTA",
        "Pay",
        false,
    );
    expect("402 Pay\nretry-after: 0", error("Reserved"), "RATE_LIMIT", "Reserved", true);
}

#[test]
fn openrouter_gives_the_cause_behind_its_own_message() {
    let wrapped = |raw: &str| json!({ "error": { "message": "Provider returned error", "metadata": { "raw": raw, "provider_name": "Acme" } } });
    expect("400 Bad", wrapped(&error("bad tool").to_string()), "INVALID_REQUEST", "(Acme): bad tool", false);
    expect("400 Bad", wrapped("prompt is too long"), "CONTEXT_WINDOW_EXCEEDED", "too long", false);
    expect(
        "403 No",
        error("m requires moderation. Your input was flagged"),
        "CONTENT_FILTER",
        "flagged",
        false,
    );
}

#[test]
fn an_overflow_is_known_by_each_wording() {
    expect("413 Large", error("No"), "CONTEXT_WINDOW_EXCEEDED", "413", false);
    for message in [
        "The input token count (9) exceeds the maximum number of tokens allowed (8)",
        "Input is too long for requested model.",
        "Please reduce the length of the messages or completion",
        "Your request exceeded model token limit: 8",
        "Range of input length should be [1, 8]",
    ] {
        expect("400 Bad", error(message), "CONTEXT_WINDOW_EXCEEDED", message, false);
    }
    expect("429 Many", error("Too many tokens, please wait"), "RATE_LIMIT", "wait", true);
}

#[test]
fn the_provider_may_say_whether_and_when_to_retry() {
    expect("500 Broken\nx-should-retry: false", error("Never"), "SERVER", "Never", false);
    expect("409 Busy\nx-should-retry: true", error("Soon"), "HTTP_409", "Soon", true);
    let google = json!([{ "error": { "message": "Slow", "details": [{ "retryDelay": "0.3s" }] } }]);
    for (headers, body) in [("\r\nretry-after-ms: 300\r\nretry-after: 9999", error("Slow")), ("", google)] {
        let times = std::sync::Arc::new(Mutex::new(Vec::new()));
        let noted = times.clone();
        let site = Site::start(move |_| {
            let mut times = noted.lock();
            times.push(std::time::Instant::now());
            (
                if times.len() == 1 { format!("429 Many{headers}") } else { "400 Bad".to_owned() },
                body.to_string(),
            )
        });
        impatient().env("DEEPSEEK_BASE_URL", &site.url()).headless().exits(1);
        let times = times.lock();
        assert!(times[1] - times[0] >= Duration::from_millis(300));
    }
}

#[test]
fn a_session_goes_on_after_its_content_is_refused() {
    let world = World::new();
    world.file("a.txt", "RISKY\n");
    world.model.answers(|request| match request.step() {
        _ if request.body.to_string().contains("RISKY") => status(400, "Content Exists Risk"),
        0 => read("a.txt"),
        _ => done(),
    });
    world.headless().exits(1).stderr.has("Content Exists Risk").has("left out");
    assert_eq!(world.model.count(), 2);
    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    let say = |words| world.run(&["headless", "--session-id", &id, words]);
    say("Be RISKY.").exits(1);
    assert_eq!(say("Go on.").ok().stdout, "done\n");
    world.model.requests()[3].user_text().has("Do the task.").has("Go on.");
    json!(world.session_log()).to_string().has("Be RISKY.");
}

#[test]
fn requests_name_the_program_unless_the_user_does() {
    let world = World::new();
    let local = json!({ "api": "openai-completions", "baseURL": world.model.url(), "headers": { "User-Agent": "mine" } });
    world.file(
        "../dsh/settings.yaml",
        json!({ "llm-pi-ai": { "providers": { "local": local } } }).to_string(),
    );
    world.headless().ok();
    world.run(&["headless", "--model", "local/m", "Go."]).ok();
    let agents: Vec<_> =
        world.model.requests().iter().map(|request| request.headers["user-agent"].clone()).collect();
    assert_eq!(agents, [concat!("qdsh/", env!("CARGO_PKG_VERSION")), "mine"]);
}
