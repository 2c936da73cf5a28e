//! What a server's notifications tell about its readiness.
//!
//! Servers answer while they are still reading the project, from what they have so far, and the protocol has no
//! message for "ready". The usual signs are that diagnostics for an open file have arrived, and that no progress
//! report is under way.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::os;
use crate::features::lsp::uri;

#[derive(Default)]
pub(super) struct Activity {
    /// The progress reports under way, by token.
    tasks: HashMap<String, Task>,
    /// The files with diagnostics since the query began, and the version that those were for.
    checked: HashMap<PathBuf, Option<u64>>,
    pub sends_diagnostics: bool,
    sends_versions: bool,
}

struct Task {
    title: String,
    /// It has outlasted one query's wait, so later queries do not wait for it.
    is_overdue: bool,
}

impl Activity {
    pub(super) fn note(&mut self, method: &str, params: &Value) {
        match (method, params["value"]["kind"].as_str()) {
            ("$/progress", Some("begin")) => {
                let title = params["value"]["title"].as_str().unwrap_or_default().to_owned();
                self.tasks.insert(params["token"].to_string(), Task { title, is_overdue: false });
            }
            ("$/progress", Some("end")) => drop(self.tasks.remove(&params["token"].to_string())),
            ("textDocument/publishDiagnostics", _) => {
                let version = params["version"].as_u64();
                self.sends_diagnostics = true;
                self.sends_versions |= version.is_some();
                if let Some(path) = params["uri"].as_str().and_then(uri::path) {
                    self.checked.insert(os::path_key(&path).into_owned(), version);
                }
            }
            _ => {}
        }
    }

    pub(super) fn begin_query(&mut self) {
        self.checked.clear();
    }

    /// Closing a file brings diagnostics too. The version tells those apart, where the server gives one.
    pub(super) fn has_checked(&self, path: &Path, version: u64) -> bool {
        let checked = self.checked.get(&*os::path_key(path));
        checked.is_some_and(|checked| !self.sends_versions || *checked >= Some(version))
    }

    pub(super) fn is_busy(&self) -> bool {
        self.tasks.values().any(|task| !task.is_overdue)
    }

    pub(super) fn stop_waiting(&mut self) {
        self.tasks.values_mut().for_each(|task| task.is_overdue = true);
    }

    pub(super) fn overdue_task(&self) -> Option<&str> {
        self.tasks.values().filter(|task| task.is_overdue).map(|task| task.title.as_str()).min()
    }
}
