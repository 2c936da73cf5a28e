//! Bedrock on loopback. It refuses the histories that Converse refuses, and answers in AWS's event stream.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::*;

pub const CLAUDE: &str = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
pub const ACCESS_KEY: &str = "AKIDEXAMPLE";
pub const SECRET_KEY: &str = "example-secret-key";
pub const SESSION_TOKEN: &str = "example/session+token==";

/// A status and a body.
pub type Answer = (u16, Vec<u8>);

pub struct Bedrock(pub Site);

impl Bedrock {
    /// Requests get these answers in order of arrival, and the last one from then on.
    pub fn start(answers: impl Into<Vec<Answer>>) -> Self {
        let (answers, count) = (answers.into(), AtomicUsize::new(0));
        Self(Site::start(move |text| {
            let index = count.fetch_add(1, Ordering::Relaxed).min(answers.len() - 1);
            let refusal = refusal(&Request::read(text.as_bytes()).unwrap().body);
            let (status, body) = refusal.map_or_else(|| answers[index].clone(), |why| error(400, why));
            let kind = if status == 200 { "application/vnd.amazon.eventstream" } else { "application/json" };
            (format!("{status} Fake\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked"), chunked(&body))
        }))
    }

    /// A world with no AWS credentials, whose default model is `model` with these provider settings.
    pub fn world(&self, model: &str, mut settings: Value) -> World {
        settings["retryPolicy"] = json!({ "maxRetries": 1, "backoff": { "initialDelayMs": 1 } });
        let rows = json!([
            { "id": "llm-pi-ai", "config": { "providers": { "amazon-bedrock": settings } } },
            { "id": "agent-default-model", "config": { "provider": "amazon-bedrock", "model": model } },
        ]);
        // With the proxy, even a request to the wrong address stays on this machine.
        World::new()
            .env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", &self.0.url())
            .env("ALL_PROXY", &self.0.url())
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .patch(&rows.to_string())
    }

    pub fn world_with_keys(&self, model: &str, settings: Value) -> World {
        self.world(model, settings)
            .env("AWS_ACCESS_KEY_ID", ACCESS_KEY)
            .env("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
            .env("AWS_SESSION_TOKEN", SESSION_TOKEN)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.0.seen.lock().iter().map(|text| Request::read(text.as_bytes()).unwrap()).collect()
    }
}

/// Chunks smaller than a frame's prelude, so that every part of a frame arrives split.
fn chunked(body: &[u8]) -> Vec<u8> {
    let mut encoded = Vec::new();
    for chunk in body.chunks(7).chain([&[][..]]) {
        write!(encoded, "{:x}\r\n", chunk.len()).unwrap();
        encoded.extend([chunk, b"\r\n"].concat());
    }
    encoded
}

fn refusal(body: &Value) -> Option<&'static str> {
    let messages = body["messages"].as_array().unwrap();
    let mut unanswered = Vec::new();
    for (message, role) in messages.iter().zip(["user", "assistant"].iter().cycle()) {
        let blocks = message["content"].as_array().unwrap();
        let id = |block: &Value, kind: &str| block[kind]["toolUseId"].as_str().map(str::to_owned);
        let results: Vec<_> = blocks.iter().map_while(|block| id(block, "toolResult")).collect();
        if message["role"] != *role {
            return Some("roles must alternate, beginning with the user");
        } else if blocks.is_empty()
            || blocks.iter().any(|block| block["text"].as_str().map(str::trim) == Some(""))
        {
            return Some("the content is blank");
        } else if results != unanswered {
            return Some("the results that open a turn must answer the calls before it");
        } else if !results.is_empty() && body["toolConfig"].is_null() {
            return Some("toolConfig must be defined when there are tool blocks");
        }
        unanswered = blocks.iter().filter_map(|block| id(block, "toolUse")).collect();
    }
    (body.to_string().matches(r#"{"cachePoint":"#).count() > 4).then_some("too many cache points")
}

pub fn error(status: u16, message: &str) -> Answer {
    (status, json!({ "message": message }).to_string().into())
}

/// `headers` are encoded already.
pub fn frame(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let lengths = [16 + headers.len() + payload.len(), headers.len()];
    let prelude = lengths.map(|length| u32::try_from(length).unwrap().to_be_bytes()).concat();
    checksummed(&[&checksummed(&prelude), headers, payload].concat())
}

pub fn checksummed(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_be_bytes()].concat()
}

pub fn header(name: &str, value: &str) -> Vec<u8> {
    let length = u16::try_from(value.len()).unwrap().to_be_bytes();
    [&[u8::try_from(name.len()).unwrap()], name.as_bytes(), &[7], &length, value.as_bytes()].concat()
}

/// Each event is `{"TYPE": PAYLOAD}`.
pub fn stream(events: &[Value]) -> Answer {
    let frames = events.iter().flat_map(|event| {
        let (kind, payload) = event.as_object().unwrap().iter().next().unwrap();
        let class = if kind.ends_with("Exception") { "exception" } else { "event" };
        let headers = [
            header(&format!(":{class}-type"), kind),
            header(":content-type", "application/json"),
            header(":message-type", class),
        ];
        frame(&headers.concat(), payload.to_string().as_bytes())
    });
    (200, frames.collect())
}

pub fn delta(index: u64, delta: Value) -> Value {
    json!({ "contentBlockDelta": { "contentBlockIndex": index, "delta": delta } })
}

/// A whole reply around `content`.
pub fn events(content: &[Value], stop_reason: &str) -> Vec<Value> {
    let usage = json!({
        "inputTokens": 11, "outputTokens": 7, "cacheReadInputTokens": 300, "cacheWriteInputTokens": 50, "totalTokens": 368,
    });
    let ending = [
        json!({ "messageStop": { "stopReason": stop_reason } }),
        json!({ "metadata": { "usage": usage, "metrics": { "latencyMs": 1 } } }),
    ];
    [&[json!({ "messageStart": { "role": "assistant" } })], content, &ending].concat()
}

pub fn says(text: &str) -> Answer {
    stream(&events(&[delta(0, json!({ "text": text }))], "end_turn"))
}

/// Signed reasoning, redacted reasoning ("ab" and "c"), text and a call.
pub fn thinks_and_calls(name: &str, arguments: &Value) -> Vec<Value> {
    let stop = |index: u64| json!({ "contentBlockStop": { "contentBlockIndex": index } });
    let thought = |index, key: &str, value: &str| delta(index, json!({ "reasoningContent": { key: value } }));
    let input = |piece: &str| delta(3, json!({ "toolUse": { "input": piece } }));
    let start = json!({ "toolUse": { "toolUseId": format!("tooluse_{name}"), "name": name } });
    let arguments = arguments.to_string();
    let content = [
        thought(0, "text", "Let me "),
        thought(0, "text", "看看."),
        thought(0, "signature", "c2lnbmVk"),
        stop(0),
        thought(1, "redactedContent", "YWI="),
        thought(1, "redactedContent", "Yw=="),
        stop(1),
        delta(2, json!({ "text": "Looking." })),
        stop(2),
        json!({ "contentBlockStart": { "contentBlockIndex": 3, "start": start } }),
        input(&arguments[..1]),
        input(&arguments[1..]),
        stop(3),
    ];
    events(&content, "tool_use")
}

/// Reads a file and an image, and then answers.
pub fn conversation() -> Vec<Answer> {
    vec![
        stream(&thinks_and_calls("read", &json!({ "file_path": "a.txt" }))),
        stream(&thinks_and_calls("read_image", &json!({ "file_path": "a.gif" }))),
        says("An apple."),
    ]
}

pub fn run_conversation(world: &World) {
    world.file("a.txt", "apple\n");
    world.file("a.gif", b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0;");
    world.headless().ok().stdout.has("An apple.");
}
