//! Writes a [`Node`] tree as YAML that parses back to the same tree, expressions included.

use serde_json::Value;

use super::yaml::plain;
use super::{Kind, Node};

/// `key: value` and a newline, with every line `indent` spaces in.
pub(crate) fn entry(key: &str, value: &Kind, indent: usize) -> String {
    format!("{:indent$}{}:{}", "", inline(key, is_plain_text(key)), after_marker(value, indent + 2))
}

/// What follows a `:` or a `-`. Lines below it are `indent` spaces in.
fn after_marker(value: &Kind, indent: usize) -> String {
    match value {
        Kind::Scalar(Value::String(text)) => format!(" {}\n", scalar(text, is_plain_text(text), indent)),
        Kind::Scalar(other) => format!(" {other}\n"),
        Kind::Js(source) => format!(" !!js {}\n", scalar(source, can_go_bare(source), indent)),
        Kind::List(items) if items.is_empty() => " []\n".into(),
        Kind::Map(entries) if entries.is_empty() => " {}\n".into(),
        Kind::List(items) => items.iter().fold("\n".into(), |text, next| text + &item(next, indent)),
        Kind::Map(entries) => {
            entries.iter().fold("\n".into(), |text, next| text + &entry(&next.key, &next.value.kind, indent))
        }
    }
}

fn item(node: &Node, indent: usize) -> String {
    format!("{:indent$}- {}", "", after_marker(&node.kind, indent + 2).trim_start_matches(['\n', ' ']))
}

fn scalar(text: &str, bare: bool, indent: usize) -> String {
    let body = text.strip_suffix('\n').unwrap_or(text);
    let fits_block = body.contains('\n')
        && !body.starts_with(['\n', ' '])
        && !body.ends_with('\n')
        && body.lines().all(|line| !line.ends_with(' '))
        && body.chars().all(|c| c == '\n' || is_printable(c));
    if !fits_block {
        return inline(text, bare);
    }
    let header = if body == text { "|-" } else { "|" };
    body.lines().fold(header.into(), |block, line| {
        let indent = if line.is_empty() { 0 } else { indent };
        block + &format!("\n{:indent$}{line}", "")
    })
}

fn inline(text: &str, bare: bool) -> String {
    if bare {
        return text.to_owned();
    }
    if text.chars().all(is_printable) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    // JSON's escapes are YAML's, but JSON leaves a few characters raw that YAML forbids.
    let escape = |c| if is_printable(c) { String::from(c) } else { format!("\\u{:04x}", u32::from(c)) };
    Value::from(text).to_string().chars().map(escape).collect()
}

fn is_plain_text(text: &str) -> bool {
    can_go_bare(text) && plain(text).is_string()
}

fn can_go_bare(text: &str) -> bool {
    (text.starts_with(char::is_alphanumeric)
        || ["(", "/", "./", "../"].iter().any(|start| text.starts_with(start)))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && text.chars().all(is_printable)
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
