//! JSON whose values know their place in the file, for messages.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::base::{Position, Problem, SourceFile, parse_json};

#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    file: &'a Arc<SourceFile>,
    /// A slice of the file's text.
    text: &'a str,
}

impl<'a> Json<'a> {
    pub(super) fn parse(file: &'a Arc<SourceFile>) -> Result<Self, Problem> {
        parse_json(&file.text).map_err(|error| {
            let cause = format!("invalid JSON: {}", without_place(&error));
            Problem::new(cause)
                .at(&Position::line_of(file, error.line().max(1)))
                .fix("JSON needs double quotes and a comma between items, and has no comments or final comma")
        })?;
        Ok(Self { file, text: file.text.trim() })
    }

    pub(super) fn at(self) -> Position {
        let before = &self.file.text[..self.text.as_ptr().addr() - self.file.text.as_ptr().addr()];
        Position::line_of(self.file, 1 + before.matches('\n').count())
    }

    pub(super) fn problem(self, cause: impl Into<String>) -> Problem {
        Problem::new(cause).at(&self.at())
    }

    pub(super) fn is_list(self) -> bool {
        self.text.starts_with('[')
    }

    /// `None` unless it is a list.
    pub(super) fn items(self) -> Option<Vec<Self>> {
        let items: Vec<&'a RawValue> = serde_json::from_str(self.text).ok()?;
        Some(items.into_iter().map(|item| Self { text: item.get(), ..self }).collect())
    }

    /// Its members that are not null. `example` shows what `what` should look like.
    pub(super) fn object(self, what: &str, example: &str) -> Result<Object<'a>, Problem> {
        let Members(members) = serde_json::from_str::<Members<'a>>(self.text)
            .map_err(|_| self.problem(format!("{what} must be an object")).fix(format!("write {example}")))?;
        let (mut kept, mut seen) = (Vec::new(), HashSet::new());
        for (key, value) in members {
            let value = Self { text: value.get(), ..self };
            // Other readers keep the last, which would drop the hooks under the first.
            if !seen.insert(key.clone()) {
                return Err(value.problem(format!("the key `{key}` is given twice")).fix("merge the two"));
            }
            if value.text != "null" {
                kept.push((key, value));
            }
        }
        Ok(Object(kept))
    }
}

pub(super) struct Object<'a>(pub Vec<(String, Json<'a>)>);

impl<'a> Object<'a> {
    pub(super) fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| *value)
    }

    pub(super) fn read<T: DeserializeOwned>(&self, key: &str, example: &str) -> Result<Option<T>, Problem> {
        let Some(value) = self.get(key) else { return Ok(None) };
        serde_json::from_str(value.text).map(Some).map_err(|error| {
            value
                .problem(format!("`{key}`: {}", without_place(&error)))
                .fix(format!("write it like {example}"))
        })
    }
}

fn without_place(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned()
}

/// The members of an object as they were written, repeated keys included.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
