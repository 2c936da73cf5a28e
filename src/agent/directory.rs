//! Where an agent's relative paths start. A client may move it; the sandbox stays around the workspace.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::Agent;
use crate::llm::Failure;
use crate::session::Body;

const CHANGE: &str = "working-directory/change";

impl Agent {
    /// The folder that it last entered. If there is none, or that is gone, the workspace.
    pub(crate) fn directory(&self) -> PathBuf {
        let entered =
            self.session.latest_data(CHANGE).and_then(|data| data["cwd"].as_str().map(PathBuf::from));
        entered.filter(|folder| folder.is_dir()).unwrap_or_else(|| self.cwd.clone())
    }

    pub(crate) fn enter(self: &Arc<Self>, path: &Path) -> Result<PathBuf, Failure> {
        let current = self.directory();
        // With the dot, a file fails too.
        let folder = current.join(path).join(".").canonicalize().map_err(|error| {
            Failure::new("INVALID_CWD", format!("cannot enter {}: {error}", path.display()))
        })?;
        if folder != current {
            self.record(Body::other(CHANGE, json!({ "cwd": folder.to_string_lossy() })));
        }
        Ok(folder)
    }
}
