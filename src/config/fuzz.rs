//! Fuzz checks for the YAML tree, and for the rewriters of settings and of stored keys.

use std::sync::Arc;

use serde_json::{Value, json};

use super::settings_lines::set;
use super::{Kind, Node, credentials, yaml_entry};
use crate::base::{SourceFile, decode};

fn file(bytes: &[u8]) -> Option<Arc<SourceFile>> {
    Some(SourceFile::embedded("input", &decode(bytes).ok()?))
}

fn shape(node: &Node) -> Value {
    let mut source = |node: &Node| Ok::<_, ()>(Some(json!({ "source": format!("{:?}", node.kind) })));
    node.to_json(&mut source).unwrap().unwrap()
}

/// A parsed tree round-trips through YAML, and a parse error can be displayed with its line.
pub fn yaml(bytes: &[u8]) -> bool {
    let Some(file) = file(bytes) else { return false };
    let tree = file.parse().inspect_err(|problem| assert!(problem.to_string().starts_with("input:")));
    let Ok(tree) = tree else { return false };
    if let Kind::Map(entries) = &tree.kind {
        for entry in entries {
            let written = yaml_entry(&entry.key, &entry.value.kind, 0);
            let again = SourceFile::embedded("output", &written).parse().unwrap();
            assert_eq!(again.get(&entry.key).map(shape), Some(shape(&entry.value)), "{written}");
        }
    }
    true
}

/// An edit is refused, or else it sets its value and leaves the other sections as they were.
pub fn settings(bytes: &[u8]) -> bool {
    let Some(file) = file(bytes) else { return false };
    let Ok(before) = file.parse() else { return false };
    let edit = |(path, value): (&[&str], Value)| {
        let keys: Vec<_> = path.iter().map(|&key| key.to_owned()).collect();
        let Ok(text) = set(&file, &keys, Some(&value).filter(|value| !value.is_null())) else { return false };
        let after = shape(&SourceFile::embedded("output", &text).parse().unwrap());
        assert_eq!(path.iter().fold(&after, |tree, key| &tree[key]), &value, "{text}");
        for entry in before.entries().iter().filter(|entry| entry.key != path[0]) {
            assert_eq!(after[&entry.key], shape(&entry.value), "{text}");
        }
        true
    };
    let edits: [(&[&str], _); 3] =
        [(&["a", "b"], json!("two\nlines")), (&["c", "d", "e"], json!([1])), (&["a"], Value::Null)];
    edits.map(edit).contains(&true)
}

/// Checks that an error quotes no line, and that any key can be replaced or removed without a panic.
pub(crate) fn stored_keys(bytes: &[u8]) -> bool {
    let Some(file) = file(bytes) else { return false };
    let read = credentials::parse(&file).and_then(|root| Ok((credentials::keys(&root)?, root)));
    let Ok((keys, root)) = read.inspect_err(|problem| assert!(problem.places.is_empty())) else {
        return false;
    };
    for name in keys.keys().map(String::as_str).chain(["NEW"]) {
        assert!(credentials::rewrite(&file.text, &root, name, Some("key")).contains(name));
        credentials::rewrite(&file.text, &root, name, None);
    }
    true
}
