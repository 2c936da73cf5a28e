//! The calls into JavaScript that mounting config rows needs: evaluating an expression and starting a plugin.

use std::convert::Infallible;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Plugins;
use super::port::Export;
use crate::agent::{Scope, StartsInBackground};
use crate::base::{Code, Failure};
use crate::config::{Kind, Node, Row};

const EVALUATE: Export = Export("host/expression.js", "evaluateToJson");
const MOUNT: Export = Export("dsh/rows.js", "mount");
const SETTLE: Export = Export("dsh/rows.js", "settle");
const REFRESH: Export = Export("dsh/rows.js", "refresh");
const CONFIG: Export = Export("dsh/rows.js", "configOf");
const AUDIT: Export = Export("dsh/audit.js", "audit");
const WARN_OF_GAPS: Export = Export("dsh/rows.js", "warnOfGaps");

/// Ends a start that blocks the thread, such as in `execFileSync`. `js/dsh/starting.js` limits every other wait.
const BLOCKED_LIMIT: Duration = Duration::from_secs(11 * 60);

/// The rows of the profile, which the `loader` service lists. Stored in the host's scope.
#[derive(Clone)]
pub(crate) struct ProfileRows {
    pub rows: Arc<[Row]>,
    pub base: PathBuf,
}

impl ProfileRows {
    pub(super) fn folder(scope: &Scope) -> Option<PathBuf> {
        scope.nearest::<Self>().map(|profile| profile.base)
    }
}

/// In a scope whose plugins get a full report, so that the short warnings of a run would only repeat it.
#[derive(Clone)]
pub(crate) struct Audited;

/// A plugin that was mounted, and may yet be waiting for a service.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct PluginRow(u32);

/// Why a plugin is not running.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fault {
    Failed(String),
    Waiting(Wait),
}

#[derive(Clone, Deserialize)]
pub(crate) struct Wait {
    pub services: Vec<String>,
    /// Where the plugin uses them, a line for each member.
    pub uses: Vec<String>,
}

/// A feature that a running plugin needs and qdsh does not provide.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gap {
    Used { place: String, member: String },
    Imported { place: String, member: String },
    Called { place: String, member: String },
    Replaced { place: String, member: String },
    Unheard { place: String, event: String },
    Unresolved(String),
    Waiting(Wait),
    Browser { manifest: String },
}

/// The URL of a folder, with its closing slash.
pub(super) fn base_url(folder: &Path) -> String {
    url::Url::from_directory_path(folder).map(String::from).unwrap_or_default()
}

/// Where a row's module name is resolved from: the file that declares the row, then `base`. A package may also be
/// one of the `profile`, which is where dsh looks for those that a preset names.
pub(super) fn importers(row: &Row, base: &Path, profile: Option<&Path>) -> Vec<String> {
    let file = &row.at.file;
    let written_in = match file.path.as_deref().and_then(|path| std::path::absolute(path).ok()) {
        Some(path) => path.to_string_lossy().into_owned(),
        None => file.name.replace("<built-in>/", "qdsh:presets/"),
    };
    let folders = [base].into_iter().chain(profile.filter(|_| !row.name.starts_with('.')));
    let folders = folders.map(|folder| format!("{}{MAIN_SEPARATOR}", folder.display()));
    [written_in].into_iter().chain(folders).collect()
}

/// Converts a config to JSON with `!!js` unevaluated, since expressions run once the plugin's services exist.
fn with_expressions(config: &Node) -> Option<Value> {
    let Ok(value) = config.to_json::<Infallible>(&mut |Node { kind, at }| {
        Ok(if let Kind::Js(source) = kind {
            Some(json!({ "__jsExpr": source, "at": at.to_string() }))
        } else {
            None
        })
    });
    value
}

/// The `Row` of `js/dsh/loader/row.js`.
pub(super) fn describe(row: &Row, base: &Path, profile: Option<&Path>) -> Value {
    let inner = |rows: &Vec<Row>| rows.iter().map(|row| describe(row, base, profile)).collect::<Vec<_>>();
    json!({
        "key": format!("{}:{}:{}", row.at, row.at.column, row.label()),
        "id": row.id,
        "name": row.name,
        "isPlugin": row.is_plugin(),
        "importers": importers(row, base, profile),
        "inject": row.inject,
        "isolate": row.isolate,
        "config": row.config.as_ref().and_then(with_expressions),
        "disabled": row.disabled.as_ref().and_then(with_expressions),
        "rows": row.group.as_ref().map(inner),
    })
}

impl Plugins {
    /// Gives `None` for `undefined`.
    pub(crate) async fn evaluate(
        &self,
        source: &str,
        scope: &Scope,
        base: &Path,
    ) -> Result<Option<Value>, Failure> {
        // Without plugins there are no services to expose, so skip loading the JavaScript plugin framework.
        let scope = self.bridge.has_scopes().then(|| self.bridge.show_scope(scope));
        let params = json!({ "source": source, "baseUrl": base_url(base), "scope": scope });
        Ok(self.bridge.port.call::<Vec<Value>>(EVALUATE, &params).await?.pop())
    }

    pub(crate) async fn mount(
        &self,
        row: &Row,
        scope: &Scope,
        base: &Path,
        preset: Option<&str>,
    ) -> Result<PluginRow, Failure> {
        // A plugin may restrict the tools that it finds, so it must find them all.
        scope.started().await;
        scope.add(StartsInBackground(false));
        self.bridge.fail_closed();
        let profile = ProfileRows::folder(scope);
        let params = json!({
            "row": describe(row, base, profile.as_deref()),
            "baseUrl": base_url(base),
            "scope": self.bridge.show_scope(scope),
            "preset": preset,
        });
        unless_blocked(self.bridge.port.call(MOUNT, &params)).await
    }

    /// Starts the plugins that were waiting for a built-in row. [`settle`](Self::settle) reports what goes wrong.
    pub(crate) async fn refresh(&self) {
        let _ = unless_blocked(self.bridge.port.call_json(REFRESH, &())).await;
    }

    /// Once every row is mounted: lets the plugin find the services that came after it.
    pub(crate) async fn settle(&self, PluginRow(row): PluginRow) -> Option<Fault> {
        let settled = unless_blocked(self.bridge.port.call(SETTLE, &row)).await;
        settled.unwrap_or_else(|failure| Some(Fault::Failed(failure.message)))
    }

    /// Once all have started: warns of the parts of these plugins that will never run.
    pub(crate) async fn warn_of_gaps(&self, rows: &[PluginRow]) {
        // If the thread has stopped, the first step of any agent says so.
        let _ = self.bridge.port.call_json(WARN_OF_GAPS, &rows).await;
    }

    /// The config that the plugin was given, with the values of its expressions.
    pub(crate) async fn config(&self, PluginRow(row): PluginRow) -> Result<Value, Failure> {
        self.bridge.port.call(CONFIG, &row).await
    }

    pub(crate) async fn audit(&self, PluginRow(row): PluginRow) -> Result<Vec<Gap>, Failure> {
        self.bridge.port.call(AUDIT, &row).await
    }
}

async fn unless_blocked<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let blocked =
        |_| Failure::new(Code::PluginError, "it kept the plugins' thread blocked, and did not start");
    tokio::time::timeout(BLOCKED_LIMIT, work).await.map_err(blocked)?
}
