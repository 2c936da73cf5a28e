//! A field of a chunk that should be a string, in the other shapes that servers give it.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value};

/// Absent, null and empty all mean the same.
#[derive(Default, Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] Option<Shape<'a>>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, a list of parts or an object")]
enum Shape<'a> {
    Plain(#[serde(borrow)] Cow<'a, str>),
    Parts(Vec<Value>),
    Object(Map<String, Value>),
}

/// A piece of `content`.
pub(super) enum Content<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    Refusal(&'a str),
}

impl Text<'_> {
    /// The string, if it is one.
    pub(super) fn get(&self) -> Option<&str> {
        match &self.0 {
            Some(Shape::Plain(text)) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    /// A call's arguments as JSON text. An empty object is a placeholder, which the real arguments may follow.
    pub(super) fn as_json(&self) -> Cow<'_, str> {
        match &self.0 {
            Some(Shape::Object(fields)) if !fields.is_empty() => {
                Value::from(fields.clone()).to_string().into()
            }
            Some(Shape::Parts(items)) => Value::from(items.clone()).to_string().into(),
            _ => self.get().unwrap_or_default().into(),
        }
    }

    /// The text of all parts, whatever their kind.
    pub(super) fn flattened(&self) -> Cow<'_, str> {
        if let Some(text) = self.get() {
            return text.into();
        }
        let mut all = String::new();
        self.for_each_part(|(Content::Text(text) | Content::Reasoning(text) | Content::Refusal(text))| {
            all.push_str(text)
        });
        all.into()
    }

    pub(super) fn for_each_part(&self, mut take: impl FnMut(Content<'_>)) {
        match &self.0 {
            None => {}
            Some(Shape::Plain(text)) => take(Content::Text(text)),
            Some(Shape::Parts(parts)) => parts.iter().for_each(|part| read_part(part, &mut take)),
            Some(Shape::Object(part)) => read_part(&part.clone().into(), &mut take),
        }
    }
}

fn read_part(part: &Value, take: &mut dyn FnMut(Content<'_>)) {
    let text = text_in(part);
    take(match part["type"].as_str() {
        Some("thinking" | "reasoning") => Content::Reasoning(&text),
        Some("refusal") => Content::Refusal(&text),
        _ => Content::Text(&text),
    });
}

/// Mistral nests the parts of its reasoning under `thinking`, and Databricks under `summary`.
fn text_in(part: &Value) -> String {
    match part {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text_in).collect(),
        Value::Object(_) => {
            ["text", "thinking", "summary", "refusal"].iter().map(|key| text_in(&part[key])).collect()
        }
        _ => String::new(),
    }
}
