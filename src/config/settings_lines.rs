//! Changes one value in the text of the settings file, and no line that does not belong to it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Entry, Node, yaml_entry};
use crate::base::{Problem, SourceFile};

fn read(file: &Arc<SourceFile>) -> Result<(Node, Value), Problem> {
    let root = file.parse()?;
    let value = if root.is_null() { json!({}) } else { root.read("a setting")? };
    Ok((root, value))
}

fn put(tree: &mut Value, path: &[String], value: Option<&Value>) {
    let Some((key, rest)) = path.split_first() else { return tree.clone_from(value.unwrap_or(&Value::Null)) };
    if value.is_none() {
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

/// The text with `value` at `path`, or with `None`, with nothing there.
pub(super) fn set(file: &Arc<SourceFile>, path: &[String], value: Option<&Value>) -> Result<String, Problem> {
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
    let has_lone_cr = file.text.contains('\r');
    if has_lone_cr || !before.is_object() {
        return Err(refusal());
    }
    let mut lines: Vec<_> = file.text.lines().map(str::to_owned).collect();
    if file.name.ends_with(".json") || !(root.is_null() || is_block(&root, &lines)) {
        let (above, inside) = lines.split_at(lines.iter().take_while(|line| !is_content(line)).count());
        if inside.iter().any(|line| line.trim_ascii_start().starts_with('#') || !comment_of(line).is_empty())
        {
            return Err(refusal());
        }
        lines = [above, &[format!("{wanted:#}")]].concat();
    } else {
        rewrite(&mut lines, root.entries(), path, &wanted)?;
    }
    let text = lines.join("\n") + "\n";
    let is_right = read(&SourceFile::embedded(&file.name, &text)).is_ok_and(|(_, after)| after == wanted);
    if is_right { Ok(text) } else { Err(refusal()) }
}

/// To YAML, a space of another script is text.
fn is_content(line: &str) -> bool {
    line.trim_ascii_start().chars().next().is_some_and(|first| first != '#')
}

/// Whether it is a map whose every key starts a line, with no braces around them.
fn is_block(node: &Node, lines: &[String]) -> bool {
    // An empty key, as in a lone `?`, may be placed past the last line.
    let starts_line =
        |Entry { at, .. }: &Entry| lines.get(at.line - 1).is_some_and(|line| indent_of(line) == at.column);
    let opening = lines.get(node.at.line - 1).and_then(|line| line.chars().nth(node.at.column));
    opening != Some('{') && !node.entries().is_empty() && node.entries().iter().all(starts_line)
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The index of the line after the last that belongs to `entry`.
fn end_of(Entry { at, .. }: &Entry, lines: &[String]) -> usize {
    let is_inside = |line: &str| {
        indent_of(line) > at.column
            || indent_of(line) == at.column && line.trim_ascii_start().starts_with("- ")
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
    line.match_indices(" #").find(parses).map_or("", |(at, _)| &line[line[..at].trim_ascii_end().len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, path: &str, value: &Value) -> String {
        let path: Vec<_> = path.split('.').map(str::to_owned).collect();
        set(&SourceFile::embedded("settings.yaml", text), &path, Some(value).filter(|value| !value.is_null()))
            .unwrap()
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
    fn an_empty_key_at_the_end_is_kept() {
        for text in ["?\n", "?\n\n\n", "a:\n  ?\n"] {
            let file = SourceFile::embedded("settings.yaml", &edited(text, "a.b", &json!(1)));
            let mut expected = read(&SourceFile::embedded("settings.yaml", text)).unwrap().1;
            expected["a"]["b"] = json!(1);
            assert_eq!(read(&file).unwrap().1, expected, "{text:?}");
        }
    }

    #[test]
    fn a_file_that_holds_no_map_is_refused() {
        for text in ["\u{3000}# no comment\n", "words\n", "- a\n"] {
            let file = SourceFile::embedded("settings.yaml", text);
            assert!(set(&file, &["a".to_owned()], Some(&json!(1))).is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_space_of_another_script_belongs_to_its_value() {
        assert_eq!(edited("a: x\n  \u{3000}#y\n", "b", &json!(1)), "a: x\n  \u{3000}#y\nb: 1\n");
        assert_eq!(edited("a: x\u{3000} # why\n", "a", &json!(1)), "a: 1 # why\n");
    }

    #[test]
    fn an_empty_file_an_emptied_map_and_json_stay_readable() {
        assert_eq!(edited("# only this\n", "a.b", &json!(1)), "# only this\na:\n  b: 1\n");
        assert_eq!(edited("a:\n  b: 1\n", "a.b", &json!(null)), "a: {}\n");
        assert_eq!(edited("{\n\"a\": 1\n}", "b", &json!(2)), "{\n  \"a\": 1,\n  \"b\": 2\n}\n");
    }
}
