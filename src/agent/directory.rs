//! An agent's working directory. The model, a client or a plugin may change it; the sandbox stays around the workspace.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::Agent;
use crate::base::{Code, Failure, os};
use crate::sandbox::ProcessLock;
use crate::session::Body;

const CHANGE: &str = "working-directory/change";

/// Keeps the working directory of a scope's agents inside the workspace.
#[derive(Clone)]
pub(crate) struct StaysInWorkspace;

impl Agent {
    /// The directory that it last entered, or the workspace if there is none or it can no longer be entered.
    pub(crate) fn directory(&self) -> PathBuf {
        self.entered().filter(|folder| self.locate(folder).is_ok()).unwrap_or_else(|| self.cwd.clone())
    }

    /// `path` starts at the current directory.
    pub(crate) fn enter(self: &Arc<Self>, path: &Path) -> Result<PathBuf, Failure> {
        let folder = self.locate(&self.directory().join(path)).map_err(|cause| {
            Failure::new(Code::InvalidCwd, format!("cannot enter {}: {cause}", path.display()))
        })?;
        if self.entered().as_ref().unwrap_or(&self.cwd) != &folder {
            self.record_directory(&folder);
        }
        Ok(folder)
    }

    /// Makes the return from a deleted directory final, so that a new folder of its name does not move the agent.
    pub(super) fn leave_lost_directory(self: &Arc<Self>) {
        if self.entered().is_some_and(|folder| self.locate(&folder).is_err()) {
            self.record_directory(&self.cwd);
        }
    }

    /// True in a workflow run. Only the agents of a worktree have a process lock.
    pub(crate) fn stays_in_workspace(&self) -> bool {
        self.scope.nearest::<StaysInWorkspace>().is_some() || self.scope.nearest::<ProcessLock>().is_some()
    }

    /// A folder in the workspace is also logged by its relative path, since the log may be opened in another worktree.
    fn record_directory(self: &Arc<Self>, folder: &Path) {
        let mut change = json!({ "cwd": folder.to_string_lossy() });
        if let Some(relative) = os::below(folder, &self.cwd) {
            change["relative"] = os::slashed(relative).into();
        }
        self.record(Body::other(CHANGE, change));
    }

    /// `None` while it is in the workspace itself.
    fn entered(&self) -> Option<PathBuf> {
        let change = self.session.latest_data(CHANGE)?;
        let relative = change["relative"].as_str().map(|relative| self.in_workspace(relative.as_ref()));
        relative.or_else(|| change["cwd"].as_str().map(PathBuf::from)).filter(|folder| *folder != self.cwd)
    }

    fn in_workspace(&self, relative: &Path) -> PathBuf {
        self.cwd.components().chain(relative.components()).collect()
    }

    /// The folder that `path` leads to, with links followed, if this agent may work there.
    fn locate(&self, path: &Path) -> Result<PathBuf, String> {
        let real = os::canonicalize(path).map_err(|error| error.to_string())?;
        if !real.is_dir() {
            return Err(ErrorKind::NotADirectory.to_string());
        }
        // The path of the workspace seldom has a link in it.
        let below_resolved = || os::below(&real, &os::canonicalize(&self.cwd).ok()?);
        match os::below(&real, &self.cwd).or_else(below_resolved) {
            Some(relative) if relative.to_str().is_some() => Ok(self.in_workspace(relative)),
            None if self.stays_in_workspace() => Err("a workflow's child stays in its workspace".to_owned()),
            None if real.to_str().is_some() => Ok(real.clone()),
            _ => Err("its path is not UTF-8".to_owned()),
        }
    }
}
