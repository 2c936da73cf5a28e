//! Edits values in the settings file. dsh and the user edit it too, so all other lines are preserved.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::credentials::replace;
use super::{Entry, Node, Settings, yaml_entry};
use crate::base::{Home, Problem, SourceFile, decode};

const BOM: &str = "\u{feff}";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    /// The keys that lead to the value.
    pub path: Vec<String>,
    /// Null removes it.
    pub value: Value,
}

pub(crate) struct SettingsFile {
    pub path: PathBuf,
}

impl SettingsFile {
    /// The settings file in use, or else the default one to create.
    pub(crate) fn of(home: &Home) -> Self {
        let [usual, ..] = home.settings();
        Self { path: Settings::path(home).unwrap_or(usual) }
    }

    /// The file as it would be after `edits`. Nothing is written yet.
    pub(crate) fn draft(self, edits: &[Edit]) -> Result<Draft, Problem> {
        let name = self.path.display().to_string();
        let original = self.bytes()?;
        let mut text = decode(&original).map_err(|error| self.failure(&error))?;
        for Edit { path, value } in edits {
            text = set(&SourceFile::embedded(&name, &text), path, value)?;
        }
        Ok(Draft { source: SourceFile::embedded(&name, &text), file: self, original })
    }

    fn bytes(&self) -> Result<Vec<u8>, Problem> {
        match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => read.map_err(|error| self.failure(&error)),
        }
    }

    fn failure(&self, error: &io::Error) -> Problem {
        Problem::new(format!("cannot change {}: {error}", self.path.display()))
    }
}

/// Edited settings that can be tried before they are written.
pub(crate) struct Draft {
    pub source: Arc<SourceFile>,
    file: SettingsFile,
    original: Vec<u8>,
}

impl Draft {
    /// Replaces the file, and keeps its line endings, byte order mark and permissions.
    pub(crate) fn write(self) -> Result<(), Problem> {
        let Self { source, file, original } = self;
        if file.bytes()? != original {
            return Err(Problem::new(format!("{} has just been changed", source.name)).fix("save again"));
        }
        let mut text = source.text.clone();
        if memchr::memmem::find(&original, b"\r\n").is_some() {
            text = text.replace('\n', "\r\n");
        }
        if original.starts_with(BOM.as_bytes()) {
            text.insert_str(0, BOM);
        }
        let permissions = file.path.metadata().map(|metadata| metadata.permissions());
        replace(&file.path, text.as_bytes())
            .and_then(|()| permissions.map_or(Ok(()), |kept| fs::set_permissions(&file.path, kept)))
            .map_err(|error| file.failure(&error))
    }
}

fn read(file: &Arc<SourceFile>) -> Result<(Node, Value), Problem> {
    let root = file.parse()?;
    let value = if root.is_null() { json!({}) } else { root.read("a setting")? };
    Ok((root, value))
}

fn put(tree: &mut Value, path: &[String], value: &Value) {
    let Some((key, rest)) = path.split_first() else { return tree.clone_from(value) };
    if value.is_null() {
        match (tree.as_object_mut(), rest) {
            (Some(map), []) => drop(map.shift_remove(key)),
            (Some(map), _) => map.get_mut(key).into_iter().for_each(|inner| put(inner, rest, value)),
            (None, _) => {}
        }
        return;
    }
    if !tree.is_object() {
        *tree = json!({});
    }
    put(&mut tree[key], rest, value);
}

pub(super) fn set(file: &Arc<SourceFile>, path: &[String], value: &Value) -> Result<String, Problem> {
    let (root, before) = read(file)?;
    let mut wanted = before.clone();
    put(&mut wanted, path, value);
    if wanted == before {
        return Ok(file.text.clone());
    }
    let refusal = || {
        let cause =
            format!("{} cannot be changed in {} without touching the rest", path.join("."), file.name);
        Problem::new(cause).fix("change it in an editor")
    };
    // YAML ends a line at a lone carriage return too, so its positions would not fit `lines`.
    if file.text.contains('\r') {
        return Err(refusal());
    }
    let mut lines: Vec<_> = file.text.lines().map(str::to_owned).collect();
    if file.name.ends_with(".json") || !(root.is_null() || is_block(&root, &lines)) {
        return Ok(format!("{wanted:#}\n"));
    }
    rewrite(&mut lines, root.entries(), path, &wanted)?;
    let text = lines.join("\n") + "\n";
    let is_right = read(&SourceFile::embedded(&file.name, &text)).is_ok_and(|(_, after)| after == wanted);
    if is_right { Ok(text) } else { Err(refusal()) }
}

/// Whether it is a map whose every key starts a line, with no braces around them.
fn is_block(node: &Node, lines: &[String]) -> bool {
    let starts_line = |Entry { at, .. }: &Entry| indent_of(&lines[at.line - 1]) == at.column;
    let opening = lines.get(node.at.line - 1).and_then(|line| line.chars().nth(node.at.column));
    opening != Some('{') && !node.entries().is_empty() && node.entries().iter().all(starts_line)
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The index of the line after the last that belongs to `entry`.
fn end_of(Entry { at, .. }: &Entry, lines: &[String]) -> usize {
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let is_inside = |line: &str| {
        indent_of(line) > at.column || indent_of(line) == at.column && line.trim_start().starts_with("- ")
    };
    let below = lines.iter().enumerate().skip(at.line).filter(|(_, line)| is_content(line));
    below.take_while(|(_, line)| is_inside(line)).last().map_or(at.line, |(index, _)| index + 1)
}

/// Rewrites the innermost entry on `path` that has lines of its own. `wanted` is what the map of `entries` should be.
fn rewrite(
    lines: &mut Vec<String>,
    entries: &[Entry],
    path: &[String],
    wanted: &Value,
) -> Result<(), Problem> {
    let Some((key, rest)) = path.split_first() else { return Ok(()) };
    let (old, new) = (entries.iter().find(|entry| entry.key == *key), wanted.get(key));
    if let (Some(old), Some(new)) = (old, new)
        && !rest.is_empty()
        && is_block(&old.value, lines)
        && *new != json!({})
    {
        return rewrite(lines, old.value.entries(), rest, new);
    }
    let end = old.or(entries.last()).map_or(lines.len(), |entry| end_of(entry, lines));
    let start = old.map_or(end, |old| old.at.line - 1);
    let indent = entries.first().map_or(0, |entry| entry.at.column);
    let node = new.map(|new| SourceFile::embedded("the new value", &new.to_string()).parse()).transpose()?;
    let mut written: Vec<_> = node
        .iter()
        .flat_map(|node| yaml_entry(key, &node.kind, indent).lines().map(str::to_owned).collect::<Vec<_>>())
        .collect();
    if let (Some(first), true) = (written.first_mut(), old.is_some()) {
        first.push_str(comment_of(&lines[start]));
    }
    lines.splice(start..end, written);
    Ok(())
}

/// The comment at the end of a line, with the spaces before it. A `#` in quotes starts none.
fn comment_of(line: &str) -> &str {
    let parses = |(at, _): &(usize, &str)| SourceFile::embedded("a line", &line[..*at]).parse().is_ok();
    line.match_indices(" #").find(parses).map_or("", |(at, _)| &line[line[..at].trim_end().len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, path: &str, value: &Value) -> String {
        let path: Vec<_> = path.split('.').map(str::to_owned).collect();
        set(&SourceFile::embedded("settings.yaml", text), &path, value).unwrap()
    }

    #[test]
    fn only_the_lines_of_the_value_change() {
        let text = "# mine\na:\n    b: 'x # y'  # why\n    list:\n    - 1\n\n# next\nc: { d: 1 }\n";
        let cases = [
            ("a.b", json!("z"), text.replace("'x # y'", "z")),
            ("a.list", json!(null), text.replace("    list:\n    - 1\n", "")),
            ("a.new.deep", json!(2), text.replace("- 1\n", "- 1\n    new:\n      deep: 2\n")),
            ("c.e", json!("no"), text.replace(" { d: 1 }", "\n  d: 1\n  e: no")),
            ("f.g", json!("1"), format!("{text}f:\n  g: '1'\n")),
            ("absent.g", json!(null), text.to_owned()),
        ];
        for (path, value, expected) in cases {
            assert_eq!(edited(text, path, &value), expected, "{path}");
        }
    }

    #[test]
    fn an_empty_file_an_emptied_map_and_json_stay_readable() {
        assert_eq!(edited("# only this\n", "a.b", &json!(1)), "# only this\na:\n  b: 1\n");
        assert_eq!(edited("a:\n  b: 1\n", "a.b", &json!(null)), "a: {}\n");
        assert_eq!(edited("{\n\"a\": 1\n}", "b", &json!(2)), "{\n  \"a\": 1,\n  \"b\": 2\n}\n");
    }
}
