//! What the fake model answers. Start from a function here and refine with the methods.

use std::time::Duration;

use serde_json::{Value, json};

use super::rules::Stamp;

#[derive(Clone, Default)]
pub struct Reply {
    pub(super) reasoning: String,
    pub(super) text: String,
    pub(super) echo: bool,
    /// Name and argument text.
    pub(super) calls: Vec<(String, String)>,
    pub(super) finish: Option<&'static str>,
    pub(super) usage: Usage,
    pub(super) delay: Duration,
    pub(super) retry_after: Option<u32>,
    pub(super) delivery: Delivery,
    pub(super) stamp: Option<Stamp>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub missed: u32,
    pub cached: u32,
    pub output: u32,
}

#[derive(Clone, Default)]
pub(super) enum Delivery {
    #[default]
    Whole,
    Cut,
    Silent,
    Raw(Vec<String>),
    Status(u16),
}

pub fn text(text: impl Into<String>) -> Reply {
    Reply { text: text.into(), ..Reply::default() }
}

pub fn done() -> Reply {
    text("done")
}

/// Answers with the last tool result.
pub fn echo() -> Reply {
    Reply { echo: true, ..Reply::default() }
}

/// A JSON string is sent as the argument text itself, so that it can be malformed.
pub fn call(name: &str, arguments: Value) -> Reply {
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    Reply { calls: vec![(name.to_owned(), arguments)], ..Reply::default() }
}

pub fn status(code: u16, message: &str) -> Reply {
    Reply { delivery: Delivery::Status(code), ..text(message) }
}

pub fn bash(command: &str) -> Reply {
    call("bash", json!({ "command": command, "description": "Run a test command" }))
}

/// A call of the system's own shell tool, for a `World::native`.
pub fn shell(command: &str) -> Reply {
    call(super::SHELL, json!({ "command": command, "description": "Run a test command" }))
}

pub fn read(path: &str) -> Reply {
    call("read", json!({ "file_path": path }))
}

pub fn write(path: &str, content: &str) -> Reply {
    call("write", json!({ "file_path": path, "content": content }))
}

pub fn edit(path: &str, old: &str, new: &str) -> Reply {
    call("edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
}

impl Reply {
    /// Sends these server-sent events as they are, each followed by a blank line.
    pub fn raw(events: impl IntoIterator<Item = String>) -> Self {
        Self { delivery: Delivery::Raw(events.into_iter().collect()), ..Self::default() }
    }

    /// Adds the calls of `other` to the same message.
    pub fn and(mut self, other: Self) -> Self {
        self.calls.extend(other.calls);
        self
    }

    /// Adds an argument to the last call.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let (_, arguments) = self.calls.last_mut().expect("a call to add to");
        let mut object: Value = serde_json::from_str(arguments).unwrap();
        object[key] = value.into();
        *arguments = object.to_string();
        self
    }

    pub(super) fn call_id(&self, step: usize, index: usize) -> String {
        self.stamp.map_or_else(|| format!("call_{step}_{index}"), |stamp| stamp.call_id(index))
    }

    pub(super) fn signature_or(&self, unstamped: String) -> String {
        self.stamp.map_or(unstamped, Stamp::signature)
    }

    pub fn reasoning(self, reasoning: &str) -> Self {
        Self { reasoning: reasoning.to_owned(), ..self }
    }

    pub fn finish(self, reason: &'static str) -> Self {
        Self { finish: Some(reason), ..self }
    }

    /// Input tokens that missed the cache, those that hit it, and output tokens.
    pub fn usage(self, missed: u32, cached: u32, output: u32) -> Self {
        Self { usage: Usage { missed, cached, output }, ..self }
    }

    pub fn delay_ms(self, millis: u64) -> Self {
        Self { delay: Duration::from_millis(millis), ..self }
    }

    pub fn retry_after(self, seconds: u32) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// Closes the connection after the content, before the finish event.
    pub fn cut(self) -> Self {
        Self { delivery: Delivery::Cut, ..self }
    }

    /// Sends the content, then nothing until the client hangs up.
    pub fn silent(self) -> Self {
        Self { delivery: Delivery::Silent, ..self }
    }
}
