//! The lines of one of dsh's logs.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::session::Span;

/// An event, or in versions 0 and 1 a run of stream chunks packed into one line. The transcripts that dsh records
/// for replay have no numbers and no times.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(alias = "seq0")]
    pub seq: Option<u64>,
    #[serde(alias = "time0")]
    pub time: Option<u64>,
    pub data: Value,
    #[serde(default)]
    pub surface_op: Value,
    #[serde(default)]
    pub ignorable: bool,
}

impl Record {
    /// How many chunks it stands for, if it is a packed run.
    pub(super) fn packed(&self) -> Option<u64> {
        let list = match self.kind.as_str() {
            "text-chunks" | "reasoning-chunks" => "texts",
            "tool-call-chunks" => "args",
            _ => return None,
        };
        Some(self.data[list].as_array().map_or(0, Vec::len) as u64)
    }

    /// The messages that this one takes the place of, by dsh's numbers.
    pub(super) fn replaces(&self) -> Result<Option<Span>, &'static str> {
        let operation = &self.surface_op;
        if operation.is_null() || operation == "append" {
            return Ok(None);
        }
        let seq = |old: &str, new: &str| operation[old].as_u64().or(operation[new].as_u64());
        match (seq("start", "startSeq"), seq("end", "endSeq")) {
            (Some(start), Some(end)) if operation["op"] == "replace" => Ok(Some(Span { start, end })),
            _ => Err("its surfaceOp is neither an append nor a replacement"),
        }
    }
}

/// `value` if it is an object, and otherwise an empty one.
pub(super) fn members(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}

pub(super) fn parse_line<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<T> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    serde_json::from_slice(line).or_else(|_| serde_json::from_slice(&without_lone_surrogates(line)))
}

/// JavaScript can cut a string in the middle of a character, and JSON can hold the half. Rust's strings cannot.
fn without_lone_surrogates(line: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        Regex::new(&format!(r"\\\\|{pair}|(\\u[dD][89a-fA-F][[:xdigit:]]{{2}})")).expect("a valid pattern")
    });
    ESCAPE.replace_all(line, |found: &Captures<'_>| match found.get(1) {
        Some(_) => br"\ufffd".to_vec(),
        None => found[0].to_vec(),
    })
}
