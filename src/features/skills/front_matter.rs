//! Front matter as people write it, which is often not quite YAML: `description: Use for: bugs`, for example.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::base::SourceFile;
use crate::config::{Kind, Node};

const TEXT_KEYS: [&str; 2] = ["name", "description"];

static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:["']?[\w-]+["']?[ \t]*:(?:\s|$)|(?:name|description):)"#).expect("the pattern is valid")
});
/// A badly indented key that says who may use the skill must give an error, and not become part of a description.
static INVOCATION_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)invoca(?:tion|ble)\W*:").expect("the pattern is valid"));

/// Joins `lines`, with quotes around each value that YAML would refuse or misread. Line numbers do not change.
pub(super) fn quote_plain_values(lines: &[&str]) -> String {
    let whole = parse(lines);
    let entries = lines.chunk_by(|_, next| !KEY_LINE.is_match(next) && !next.starts_with('#'));
    let entries = entries.map(|entry| quoted(entry, whole.as_ref()).unwrap_or_else(|| entry.join("\n")));
    entries.collect::<Vec<_>>().join("\n")
}

fn parse(lines: &[&str]) -> Option<Node> {
    SourceFile::embedded("front matter", &lines.join("\n")).parse().ok()
}

/// `entry` is a key's line and those that continue it. Gives `None` if it is best left as it is.
fn quoted(entry: &[&str], whole: Option<&Node>) -> Option<String> {
    let (first, rest) = entry.split_first().filter(|(first, _)| KEY_LINE.is_match(first))?;
    let (key, start) = first.split_once(':').map(|(key, start)| (key.trim(), start.trim()))?;
    if start.starts_with(['|', '>']) || rest.iter().any(|line| INVOCATION_KEY.is_match(line)) {
        return None;
    }
    let pieces = [start].into_iter().chain(rest.iter().map(|line| line.trim()));
    let text = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ");
    let alone = if whole.is_none() { parse(entry) } else { None };
    let is_misread = match whole.or(alone.as_ref()).map(|map| map.get(key)) {
        None => true,
        Some(_) if !TEXT_KEYS.contains(&key) => false,
        Some(value) => match value.map(|value| &value.kind) {
            Some(Kind::Scalar(Value::String(read))) => is_cut_at_hash(&text, read),
            Some(Kind::Scalar(Value::Null)) => is_cut_at_hash(&text, ""),
            _ => true,
        },
    };
    is_misread.then(|| format!("{key}: {}{}", Value::from(text), "\n".repeat(rest.len())))
}

/// YAML takes the end of `Fixes bug #12` for a comment. People put a space after the `#` of a real one.
fn is_cut_at_hash(written: &str, read: &str) -> bool {
    let lost = written.strip_prefix(read).and_then(|lost| lost.trim_start().strip_prefix('#'));
    lost.is_some_and(|lost| lost.starts_with(|c: char| !c.is_whitespace()))
}
