//! What `qdsh web` and the plugins whose routes it serves know of each other.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

/// The server that passes requests to a host's plugins. A host whose routes are not served has none in its scope.
#[derive(Clone)]
pub(crate) struct WebServer {
    pub port: u16,
    /// The paths that the page keeps, each with everything below it. In lower case, with no `/` at the end.
    pub reserved: Vec<String>,
}

/// A route that a plugin has registered.
#[derive(Serialize, Deserialize)]
pub(crate) struct PluginRoute {
    /// How it is matched and called: `exact`, `prefix`, `upgrade`, `rpc` and so on.
    pub kind: String,
    pub path: String,
    /// The plugin's file.
    pub plugin: String,
}

impl WebServer {
    /// The reserved path that `path` leads to or through, whatever its escapes, letter case, separators and dots.
    pub(crate) fn reserved_at(&self, path: &str) -> Option<&str> {
        let path = percent_decode_str(path).decode_utf8_lossy().to_lowercase();
        let mut resolved = String::new();
        for segment in path.split(['/', '\\']) {
            match segment {
                "" | "." => {}
                ".." => resolved.truncate(resolved.rfind('/').unwrap_or_default()),
                name => resolved.extend(["/", name]),
            }
            if let Some(reserved) = self.reserved.iter().find(|reserved| **reserved == resolved) {
                return Some(reserved);
            }
        }
        resolved.is_empty().then_some("/")
    }

    /// A reserved path that lies below `prefix`.
    pub(crate) fn reserved_below(&self, prefix: &str) -> Option<&str> {
        let folder = format!("{}/", prefix.trim_end_matches('/').to_lowercase());
        self.reserved.iter().map(String::as_str).find(|reserved| reserved.starts_with(&folder))
    }
}
