//! Paths as `file:` URIs.

use std::path::{Path, PathBuf};

use url::Url;

pub(super) fn of(path: &Path) -> String {
    Url::from_file_path(path).map_or_else(|()| path.display().to_string(), String::from)
}

/// Servers escape characters in different ways, so compare paths and never URIs.
pub(super) fn path(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}
