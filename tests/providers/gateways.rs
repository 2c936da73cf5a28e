//! Several providers on the fake model, and sessions that move between them.

use serde_json::{Value, json};

use crate::support::*;

/// `chat`, `messages` and `responses` speak those protocols, and each has a twin whose name ends in `2`.
pub fn world() -> World {
    world_with(json!({}))
}

/// `settings` are added to every provider.
pub fn world_with(settings: Value) -> World {
    let world = World::new().env("OPENAI_API_KEY", "openai-key").env("OPENROUTER_API_KEY", "openrouter-key");
    let mut providers = json!({ "openrouter": {}, "openai": { "api": "openai-responses" } });
    for (name, api) in [
        ("chat", "openai-completions"),
        ("messages", "anthropic-messages"),
        ("responses", "openai-responses"),
    ] {
        providers[name] = json!({ "api": api });
        providers[format!("{name}2")] = json!({ "api": api });
    }
    for provider in providers.as_object_mut().unwrap().values_mut() {
        provider["baseURL"] = world.model.url().into();
        provider["retryPolicy"] = json!({ "maxRetries": 1, "backoff": { "initialDelayMs": 1 } });
        provider.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    }
    world.file("../dsh/settings.yaml", json!({ "llm-pi-ai": { "providers": providers } }).to_string());
    world.file("a.txt", "apple\n");
    world
}

/// One turn, with its requests.
pub struct Turn {
    pub run: Run,
    pub requests: Vec<Request>,
}

/// Runs a turn on `model`, whose requests get `replies` in order.
pub fn turn(world: &World, model: &str, flags: &[&str], replies: impl Into<Vec<Reply>>) -> Turn {
    let (first, replies) = (world.model.count(), replies.into());
    world.model.answers(move |request| {
        replies.get(request.index - first).cloned().unwrap_or_else(|| status(400, "no more replies"))
    });
    let run = world.run(&[&["headless", "--json", "--model", model], flags, &["Go."]].concat());
    Turn { run, requests: world.model.requests().split_off(first) }
}

impl Turn {
    pub fn session(&self) -> String {
        let first: Value = serde_json::from_str(self.run.stdout.lines().next().unwrap()).unwrap();
        first["sessionId"].as_str().unwrap().to_owned()
    }

    /// The next turn of the same session.
    pub fn then(&self, world: &World, model: &str, replies: impl Into<Vec<Reply>>) -> Self {
        turn(world, model, &["--session-id", &self.session()], replies)
    }

    /// The body of the last request of a turn that succeeded.
    #[track_caller]
    pub fn body(&self) -> &Value {
        self.run.ok();
        &self.requests.last().unwrap().body
    }

    #[track_caller]
    pub fn sent(&self) -> String {
        self.body().to_string()
    }
}

pub fn raw(events: Value) -> Reply {
    Reply::raw(events.as_array().unwrap().iter().map(|event| format!("data: {event}")))
}

/// A Chat Completions stream of these deltas, which ends in tool calls.
pub fn deltas(deltas: &[Value]) -> Reply {
    let chunks = deltas.iter().map(|delta| json!({ "choices": [{ "delta": delta }] }));
    raw(chunks.chain([json!({ "choices": [{ "delta": {}, "finish_reason": "tool_calls" }] })]).collect())
}

/// A delta that reads `a.txt`.
pub fn read_delta(id: &str) -> Value {
    let function = json!({ "name": "read", "arguments": r#"{"file_path":"a.txt"}"# });
    json!({ "tool_calls": [{ "index": 0, "id": id, "type": "function", "function": function }] })
}
