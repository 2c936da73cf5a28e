//! The file of a finding, as a URI from the root of the repository.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use crate::base::{os, read_text};

pub(super) struct Location<'a> {
    root: &'a Path,
    /// From `root`, or absolute if the file is outside it.
    pub path: PathBuf,
}

impl<'a> Location<'a> {
    pub(super) fn of(absolute: &Path, root: &'a Path) -> Self {
        let mut path = PathBuf::new();
        for part in absolute.components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                part => path.push(part),
            }
        }
        Self { root, path: path.strip_prefix(root).unwrap_or(&path).to_owned() }
    }

    /// A model chose the path, so only a regular file inside the repository is read.
    pub(super) fn text(&self) -> Option<String> {
        let real = os::canonicalize(self.root.join(&self.path)).ok()?;
        if real.starts_with(self.root) && real.is_file() { read_text(&real).ok() } else { None }
    }

    pub(super) fn to_json(&self, line: Option<u64>) -> Value {
        let encoded: String = byte_serialize(self.path.as_os_str().as_encoded_bytes()).collect();
        let uri = encoded.replace('+', "%20").replace("%2F", "/");
        let artifact = match self.path.is_absolute() {
            true => json!({ "uri": format!("file://{uri}") }),
            false => json!({ "uri": uri, "uriBaseId": "%SRCROOT%" }),
        };
        let mut physical = json!({ "artifactLocation": artifact });
        if let Some(line) = line {
            physical["region"] = json!({ "startLine": line });
        }
        json!({ "physicalLocation": physical })
    }
}
