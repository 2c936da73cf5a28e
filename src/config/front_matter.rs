//! Front matter as people write it, which is often not quite YAML: `description: Use for: bugs`, for example.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{Kind, Node};
use crate::base::{Position, Problem, SourceFile};

/// Each key costs a search of the others.
const MAX_LINES: usize = 2000;
const TEXT_KEYS: [&str; 2] = ["name", "description"];

static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:["']?[\w-]+["']?[ \t]*:(?:\s|$)|(?:name|description):)"#).expect("the pattern is valid")
});
/// A badly indented key that says who may use the skill must give an error, and not become part of a description.
static INVOCATION_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)invoca(?:tion|ble)\W*:").expect("the pattern is valid"));

/// A Markdown file that opens with YAML between two `---` lines.
pub(crate) struct FrontMatter<'a> {
    /// The file's lines up to the closing `---`.
    pub lines: Vec<&'a str>,
    pub body: String,
}

impl<'a> FrontMatter<'a> {
    /// `file` must have LF line endings and no trailing whitespace. `kind` is what messages call it, such as `skill`.
    pub(crate) fn split(file: &'a Arc<SourceFile>, kind: &str) -> Result<Self, Problem> {
        let mut lines: Vec<_> = file.text.lines().collect();
        let top = Self::top(file);
        if lines.get(top.line - 1) != Some(&"---") {
            return Err(Problem::new(format!("the {kind} has no front matter"))
                .at(&top)
                .fix("start the file with three lines: `---`, `description: When to use it` and `---`"));
        }
        let closing = (top.line..lines.len()).find(|index| lines[*index] == "---").ok_or_else(|| {
            Problem::new("the front matter is not closed").at(&top).fix("put a `---` line before the body")
        })?;
        if closing - top.line > MAX_LINES {
            let cause = format!("the front matter is longer than the limit of {MAX_LINES} lines");
            return Err(Problem::new(cause).at(&top).fix("move text into the body, below the second `---`"));
        }
        let body = lines[closing + 1..].join("\n").trim_matches('\n').to_owned();
        lines.truncate(closing);
        Ok(Self { lines, body })
    }

    /// The first line of `file` that is not blank.
    pub(crate) fn top(file: &Arc<SourceFile>) -> Position {
        Position::line_of(file, file.text.lines().position(|line| !line.is_empty()).unwrap_or(0) + 1)
    }

    /// Parses `lines`, which are the first of `file`.
    pub(crate) fn parse(file: &SourceFile, lines: &[&str]) -> Result<Node, Problem> {
        let quoted =
            SourceFile { name: file.name.clone(), path: file.path.clone(), text: quote_plain_values(lines) };
        Arc::new(quoted).parse().map_err(|problem| match problem.fix {
            Some(_) => problem,
            None => problem.fix("write `key: value` lines, and quote a value that holds `: `"),
        })
    }
}

/// Joins `lines`, with quotes around each value that YAML would refuse or misread. Line numbers do not change.
fn quote_plain_values(lines: &[&str]) -> String {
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
