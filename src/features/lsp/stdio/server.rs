//! A running server, and the steps of one query: report changes, open files, wait until it is ready, ask, close.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::config::ServerConfig;
use super::connection::{Connection, Fault, Outbox};
use super::document::{Document, Documents};
use super::process::Process;
use super::protocol;
use super::snapshot::{Change, Snapshot};
use crate::base::{Code, os};
use crate::features::lsp::uri;
use crate::services::lsp::{Answer, Found, Query};

/// With more changed source files than this, a new server is started.
const MAX_CHANGED_FILES: usize = 100;
/// How long a new server may send nothing before it counts as ready. Some never send diagnostics.
const FIRST_SILENCE: Duration = Duration::from_secs(10);
/// The same for later queries, to a server that does send them.
const LATER_SILENCE: Duration = Duration::from_secs(2);

pub(super) struct Server {
    pub process: Process,
    connection: Connection,
    config: Arc<ServerConfig>,
    root: PathBuf,
    root_id: Option<(u64, u64)>,
    capabilities: Value,
    /// The files as the server knows them.
    snapshot: Snapshot,
    /// The files that it has been ready for since the last change. A first query in a file may load another project.
    ready_for: HashSet<PathBuf>,
    has_waited: bool,
    /// The version of the files that the current query opens. The next number is for a change to them.
    version: u64,
}

/// Closes its files when dropped, so that a cancelled query leaves none open.
struct OpenFiles {
    outbox: Outbox,
    version: u64,
    paths: Vec<PathBuf>,
}

impl OpenFiles {
    fn has(&self, path: &Path) -> bool {
        self.paths.iter().any(|open| os::same_path(open, path))
    }

    /// Returns false if it was open already.
    fn open(&mut self, document: &Document) -> bool {
        let Document { path, language, text, .. } = document;
        if self.has(path) {
            return false;
        }
        let (uri, version) = (uri::of(path), self.version);
        let opened = json!({ "uri": uri, "languageId": language, "version": version, "text": text });
        self.outbox.notify("textDocument/didOpen", json!({ "textDocument": opened }));
        // A server may assume that an opened file is as on disk, and keep what it derived from that until a change.
        if document.differs_from_disk() {
            let changed = json!({ "uri": uri, "version": version + 1 });
            let params = json!({ "textDocument": changed, "contentChanges": [{ "text": text }] });
            self.outbox.notify("textDocument/didChange", params);
        }
        self.paths.push(path.clone());
        true
    }
}

impl Drop for OpenFiles {
    fn drop(&mut self) {
        for path in &self.paths {
            self.outbox.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri::of(path) } }));
        }
    }
}

fn folder_id(path: &Path) -> Option<(u64, u64)> {
    os::FileInfo::at(path).ok().map(|info| info.id())
}

impl Server {
    /// `snapshot` must be from before the process started.
    pub(super) fn new(
        process: Process,
        connection: Connection,
        config: Arc<ServerConfig>,
        root: &Path,
        snapshot: Snapshot,
    ) -> Self {
        Self {
            process,
            connection,
            config,
            root: root.to_owned(),
            root_id: folder_id(root),
            capabilities: Value::Null,
            snapshot,
            ready_for: HashSet::new(),
            has_waited: false,
            version: 0,
        }
    }

    pub(super) async fn initialize(&mut self) -> Result<(), Fault> {
        let params = protocol::initialize_params(&self.root, &self.config.initialization_options);
        let result = self.connection.request("initialize", params).await?;
        self.capabilities = result["capabilities"].clone();
        self.connection.outbox.notify("initialized", json!({}));
        // Some servers never ask for their settings, and some do nothing until they have had this.
        let settings = Some(&self.config.configuration).filter(|given| !given.is_null()).cloned();
        let params = json!({ "settings": settings.unwrap_or_else(|| json!({})) });
        self.connection.outbox.notify("workspace/didChangeConfiguration", params);
        Ok(())
    }

    /// Whether it still responds, and can be brought up to date with `now`.
    pub(super) async fn can_serve(&self, now: &Snapshot) -> bool {
        let is_source = |(path, _): &&(PathBuf, Change)| self.config.extension_to_language.of(path).is_some();
        self.root_id == folder_id(&self.root)
            && now.changes_since(&self.snapshot).iter().filter(is_source).count() <= MAX_CHANGED_FILES
            && self.connection.is_usable(self.config.kill_grace()).await
    }

    /// Reports the changes up to `now`, which a new server does not need. It asks by `deadline` even if the server
    /// is not ready.
    pub(super) async fn query(
        &mut self,
        query: &Query,
        document: &Document,
        documents: &Documents<'_>,
        now: Option<Snapshot>,
        deadline: Instant,
    ) -> Result<Answer, Fault> {
        protocol::check_support(&self.capabilities, query.operation)
            .map_err(|lack| Fault::new(Code::LspUnsupportedOperation, lack))?;
        let changes = now.as_ref().map(|now| now.changes_since(&self.snapshot)).unwrap_or_default();
        self.version += 2;
        self.connection.inbox.send_modify(|inbox| inbox.activity.begin_query());
        self.report(&changes);
        let mut files =
            OpenFiles { outbox: self.connection.outbox.clone(), version: self.version, paths: Vec::new() };
        // A server may take its time over a change on disk, but it must use an open file's text at once.
        for (path, change) in &changes {
            if *change != Change::Deleted
                && *path != document.path
                && let Some(changed) = documents.read_other(path).await
            {
                files.open(&changed);
            }
        }
        files.open(document);
        let is_ready =
            self.ready_for.contains(&document.path) || self.wait_until_ready(&files.paths, deadline).await;
        if is_ready {
            self.ready_for.insert(document.path.clone());
        }
        let mut found = self.ask(query, document).await?;
        if open_miscounted(&found, documents, &mut files).await {
            found = self.ask(query, document).await?;
        }
        // Only now, so that the query after a cancelled one reports the changes again.
        if let Some(now) = now {
            self.snapshot = now;
        }
        let state = match self.connection.inbox.borrow().activity.overdue_task() {
            Some(title) => Some(format!("still busy ({title:?})")),
            None => (!is_ready).then(|| "still loading".to_owned()),
        };
        Ok(Answer {
            found,
            note: state.map(|state| format!("the server is {state}, so this may be incomplete")),
        })
    }

    fn report(&mut self, changes: &[(PathBuf, Change)]) {
        if changes.is_empty() {
            return;
        }
        self.ready_for.clear();
        let events: Vec<_> = changes
            .iter()
            .map(|(path, change)| json!({ "uri": uri::of(path), "type": *change as u8 }))
            .collect();
        self.connection.outbox.notify("workspace/didChangeWatchedFiles", json!({ "changes": events }));
    }

    /// Returns false if `deadline` came first.
    async fn wait_until_ready(&mut self, open: &[PathBuf], deadline: Instant) -> bool {
        let mut messages = self.connection.inbox.subscribe();
        let is_ready = loop {
            let silence = {
                let inbox = messages.borrow_and_update();
                let activity = &inbox.activity;
                match activity.is_busy() {
                    _ if inbox.closed.is_some() => break true,
                    true => Duration::MAX,
                    false if open.iter().any(|path| activity.has_checked(path, self.version)) => break true,
                    false if !self.has_waited => FIRST_SILENCE,
                    false if activity.sends_diagnostics => LATER_SILENCE,
                    false => break true,
                }
            };
            match timeout_at(deadline, timeout(silence, messages.changed())).await {
                Ok(Ok(_message)) if Instant::now() < deadline => {}
                Ok(Err(_silence)) => break true,
                _ => break false,
            }
        };
        self.has_waited = true;
        self.connection.inbox.send_modify(|inbox| inbox.activity.stop_waiting());
        is_ready
    }

    async fn ask(&mut self, query: &Query, document: &Document) -> Result<Found, Fault> {
        let (method, params) = protocol::request(query.operation, &document.path, query.position);
        let result = self.connection.request(&method, params).await?;
        protocol::parse_result(query.operation, &result, &uri::of(&self.root)).map_err(|error| {
            Fault::new(Code::LspMalformedResponse, format!("gave a malformed answer to {method}: {error}"))
        })
    }

    /// Asks the server to exit, and ends it if it does not.
    pub(super) async fn shut_down(mut self) {
        let connection = &mut self.connection;
        let exited = async {
            if connection.request("shutdown", Value::Null).await.is_ok() {
                connection.outbox.notify("exit", Value::Null);
                connection.closed().await;
            }
        };
        let _ = timeout(self.config.shutdown_timeout(), exited).await;
        self.process.end(String::new()).await;
    }
}

/// Opens the files of `found` whose positions the server may have counted differently. Returns whether there were any.
async fn open_miscounted(found: &Found, documents: &Documents<'_>, files: &mut OpenFiles) -> bool {
    let Found::Locations { locations, .. } = found else { return false };
    let mut has_opened = false;
    // They are sorted, so the first of each file has the lowest line.
    let firsts: Vec<_> = locations.chunk_by(|a, b| a.uri == b.uri).map(|same_file| &same_file[0]).collect();
    for first in firsts {
        if let Some(path) = uri::path(&first.uri).filter(|path| !files.has(path))
            && let Some(document) = documents.read_other(&path).await
            && document.may_be_miscounted(first.range.start.line)
        {
            has_opened |= files.open(&document);
        }
    }
    has_opened
}
