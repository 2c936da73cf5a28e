//! The text of an event that a search looks through. Reasoning and the headers of requests have none.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Record, Surface};
use crate::session::Event;
use crate::session::log::{Line, encode};

/// The kinds of event that have text. The first three are the messages.
const KINDS: [&str; 6] =
    ["user/message", "assistant/message", "tool/result", "tool/call", "todo/write", "turn/end"];

/// The members of all those kinds that hold text. Reading only these is much faster than building an event.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    content: Vec<Block>,
    message: Message,
    name: String,
    arguments: String,
    error: Option<Fault>,
    todos: Vec<Todo>,
    reason: Reason,
}

#[derive(Default, Deserialize)]
struct Message {
    content: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    r#type: String,
    text: String,
    name: String,
    arguments: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fault {
    code: String,
    message: String,
}

#[derive(Deserialize)]
struct Todo {
    status: String,
    content: String,
}

#[derive(Default, Deserialize)]
struct Reason {
    kind: String,
    error: Option<Fault>,
}

impl Data {
    fn text(self) -> String {
        let mut text = String::new();
        let mut add = |part: &str| {
            let part = part.trim();
            text.extend((!text.is_empty() && !part.is_empty()).then_some('\n'));
            text.push_str(part);
        };
        for block in self.content.iter().chain(&self.message.content) {
            add(if block.r#type == "text" { &block.text } else { &block.name });
            add(&unescaped(&block.arguments));
        }
        add(&self.name);
        add(&unescaped(&self.arguments));
        self.error.iter().for_each(|error| add(&error.code));
        self.todos.iter().flat_map(|todo| [&todo.status, &todo.content]).for_each(|part| add(part));
        if self.reason.kind != "completed" {
            add(&self.reason.kind);
            self.reason.error.iter().for_each(|error| add(&error.message));
        }
        text
    }
}

/// A call's arguments with their strings decoded. They are as the model wrote them, and may not parse as a whole.
fn unescaped(arguments: &str) -> Cow<'_, str> {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("the pattern is valid"));
    if !arguments.contains('\\') {
        return arguments.into();
    }
    STRING.replace_all(arguments, |found: &Captures<'_>| match serde_json::from_str::<String>(&found[0]) {
        Ok(text) => format!("\"{text}\""),
        Err(_) => found[0].to_owned(),
    })
}

/// The event on a line of a log, if it has text. A message counts as current: only later lines could say otherwise.
pub(super) fn of_line(line: &[u8]) -> serde_json::Result<Option<(Record, String)>> {
    // Prompts and schemas are much of a log, and have most common words.
    if line.starts_with(br#"{"type":"request/header""#) {
        return Ok(None);
    }
    let Ok(Line { kind, seq, time, data, .. }) = serde_json::from_slice::<Line<String, Data>>(line) else {
        // A plugin's event may have any data.
        return serde_json::from_slice::<Line<IgnoredAny, IgnoredAny>>(line).map(|_| None);
    };
    let surface = match KINDS.iter().position(|known| *known == kind) {
        Some(0..3) => Surface::Current,
        Some(_) => Surface::LogOnly,
        None => return Ok(None),
    };
    Ok(Some((Record { seq, kind, time, surface }, data.text())).filter(|(_, text)| !text.is_empty()))
}

/// The event as the log has it, with nothing left in the pool.
pub(super) fn line_of(event: &Event) -> Vec<u8> {
    let mut line = Vec::new();
    encode(&mut line, event, None).expect("an event is plain data");
    line
}

pub(super) fn of_event(event: &Event) -> Option<(Record, String)> {
    KINDS.contains(&event.body.kind()).then(|| of_line(&line_of(event)).ok().flatten()).flatten()
}
