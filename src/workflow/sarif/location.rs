//! The file of a finding, as a URI from the root of the repository.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use url::Url;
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
        // A service that reads the log knows the file only in the letter case that it has on disk.
        if os::IGNORES_CASE
            && let Some(real) = os::canonicalize(&path).ok().filter(|real| os::same_path(real, &path))
        {
            path = real;
        }
        Self { root, path: os::below(&path, root).unwrap_or(&path).to_owned() }
    }

    /// A model chose the path, so only a regular file inside the repository is read.
    pub(super) fn text(&self) -> Option<String> {
        let real = os::canonicalize(self.root.join(&self.path)).ok()?;
        if real.starts_with(self.root) && real.is_file() { read_text(&real).ok() } else { None }
    }

    pub(super) fn to_json(&self, line: Option<u64>) -> Value {
        let encoded: String = byte_serialize(&os::path_bytes(&self.path)).collect();
        let uri = encoded.replace('+', "%20").replace("%2F", "/");
        let artifact = match self.path.is_absolute() {
            true if os::WINDOWS
                && let Ok(url) = Url::from_file_path(&self.path) =>
            {
                json!({ "uri": url.as_str() })
            }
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
