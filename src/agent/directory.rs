//! An agent's working directory. A client may change it; the sandbox still covers the original workspace.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::Agent;
use crate::base::{Code, Failure, os};
use crate::session::Body;

const CHANGE: &str = "working-directory/change";

impl Agent {
    /// The directory that it last entered, or the workspace if there is none or it no longer exists.
    pub(crate) fn directory(&self) -> PathBuf {
        let entered =
            self.session.latest_data(CHANGE).and_then(|data| data["cwd"].as_str().map(PathBuf::from));
        entered.filter(|folder| folder.is_dir()).unwrap_or_else(|| self.cwd.clone())
    }

    pub(crate) fn enter(self: &Arc<Self>, path: &Path) -> Result<PathBuf, Failure> {
        let current = self.directory();
        let only_folder =
            |real: PathBuf| if real.is_dir() { Ok(real) } else { Err(ErrorKind::NotADirectory.into()) };
        let folder = os::canonicalize(current.join(path)).and_then(only_folder).map_err(|error| {
            Failure::new(Code::InvalidCwd, format!("cannot enter {}: {error}", path.display()))
        })?;
        if folder != current {
            self.record(Body::other(CHANGE, json!({ "cwd": folder.to_string_lossy() })));
        }
        Ok(folder)
    }
}
