//! Remembers what the file tools change, so that the edits can be shown and taken back.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use super::{EditHook, Expect, Fs, PendingEdit, Target, content_hash};
use crate::agent::{Agent, ToolError};
use crate::base::blocking::off_thread;
use crate::base::{Failure, json_path, os};
use crate::sandbox::{Mode, Policy};
use crate::session::{JsonlFile, parse_versioned};

const VERSION: u32 = 1;

/// It is on disk, since an agent may go on in another process.
pub(crate) struct UndoLog {
    pub path: PathBuf,
    writer: Arc<Mutex<Option<JsonlFile>>>,
    /// The files whose first content is in the log.
    saved: Mutex<HashSet<PathBuf>>,
}

/// One write, logged before it is made.
#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(default)]
    version: u32,
    #[serde(with = "json_path")]
    path: PathBuf,
    /// Hashes of the content. A file that does not exist has none.
    before: Option<String>,
    after: String,
    /// The content before the first write, in base64.
    original: Option<String>,
    /// How many of the folders above the file did not exist.
    new_folders: usize,
}

/// All the writes to one file.
struct History {
    original: Option<Vec<u8>>,
    new_folders: usize,
    /// The hashes of the original and of each content that the agent wrote.
    own: Vec<Option<String>>,
    /// Something else changed the file between two of the writes.
    is_shared: bool,
}

#[async_trait]
impl EditHook for UndoLog {
    async fn before_write(&self, _: &Agent, edit: &mut PendingEdit<'_>) -> Result<(), ToolError> {
        let path = &edit.target.real;
        let is_scratch = edit.policy.temp.as_ref().is_some_and(|temp| path.starts_with(temp));
        if is_scratch || !edit.policy.may_write(path) {
            return Ok(());
        }
        self.record(edit).await
    }
}

impl UndoLog {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, writer: Arc::default(), saved: Mutex::default() }
    }

    /// Logs the write, whether or not its policy allows it.
    pub(crate) async fn record(&self, edit: &PendingEdit<'_>) -> Result<(), ToolError> {
        let path = edit.target.real.clone();
        let is_first = !self.saved.lock().contains(&path);
        let line = Line {
            version: VERSION,
            new_folders: path.ancestors().skip(1).take_while(|folder| !folder.exists()).count(),
            path: path.clone(),
            before: edit.before.map(content_hash),
            after: content_hash(edit.after),
            original: edit.before.filter(|_| is_first).map(|content| BASE64_STANDARD.encode(content)),
        };
        let (log, writer) = (self.path.clone(), self.writer.clone());
        let append = move || {
            let mut writer = writer.lock();
            let file = match &mut *writer {
                Some(file) => file,
                closed => closed.insert(JsonlFile::open_or_create(&log)?),
            };
            file.append((serde_json::to_string(&line)? + "\n").as_bytes())
        };
        off_thread(append).await.map_err(Failure::storage)?;
        // Not sooner: if the line was lost, the next one must hold the original.
        self.saved.lock().insert(path);
        Ok(())
    }
}

fn histories(logs: &[PathBuf]) -> io::Result<IndexMap<PathBuf, History>> {
    let mut histories = IndexMap::new();
    for log in logs.iter().filter(|log| JsonlFile::exists(log)) {
        for (number, line) in (1..).zip(JsonlFile::read(log)?.lines()) {
            let Line { path, before, after, original, new_folders, .. } =
                parse_versioned(log, number, line, VERSION, "a record of an edit")?;
            let original =
                original.map(|text| BASE64_STANDARD.decode(text)).transpose().map_err(io::Error::other)?;
            let history = histories.entry(path).or_insert_with(|| History {
                original,
                new_folders,
                own: vec![before.clone()],
                is_shared: false,
            });
            history.is_shared |= !history.own.contains(&before);
            history.own.push(Some(after));
        }
    }
    Ok(histories)
}

/// A file that is not as it was before its first logged write.
pub(crate) struct EditedFile {
    pub target: Target,
    history: History,
    now: Option<Vec<u8>>,
    version: Option<String>,
    policy: Policy,
}

#[derive(Debug, Serialize)]
pub(crate) struct FileDiff {
    pub path: String,
    /// Unified hunks, with no header.
    pub diff: String,
    pub added: usize,
    pub removed: usize,
}

impl EditedFile {
    /// Compares the files in `logs`, oldest log first, with what they hold now.
    pub(crate) async fn all(
        logs: Vec<PathBuf>,
        fs: &(dyn Fs + 'static),
        workspace: &Path,
    ) -> io::Result<Vec<Self>> {
        // Each path passed the agent's own policy when it was written.
        let policy =
            Policy { mode: Mode::DangerFullAccess, ..Policy::read_only(workspace.to_owned(), Vec::new()) };
        let mut files = Vec::new();
        for (real, history) in off_thread(move || histories(&logs)).await? {
            let target = Target { shown: Target::name(&real, workspace), real };
            let version = fs.stat(&target).await.ok().flatten().map(|info| info.version);
            let now = fs.read_whole(&target, &policy).await.ok();
            if now != history.original {
                files.push(Self { target, history, now, version, policy: policy.clone() });
            }
        }
        Ok(files)
    }

    pub(crate) fn is_new(&self) -> bool {
        self.history.original.is_none()
    }

    /// Whether restoring it would lose a change that the file tools did not make.
    pub(crate) fn has_other_changes(&self) -> bool {
        self.history.is_shared || !self.history.own.contains(&self.now.as_deref().map(content_hash))
    }

    pub(crate) fn diff(&self) -> FileDiff {
        let [old, new] = [&self.history.original, &self.now]
            .map(|content| String::from_utf8_lossy(content.as_deref().unwrap_or_default()));
        let lines = TextDiff::configure().timeout(Duration::from_millis(50)).diff_lines(&*old, &*new);
        let count = |tag| lines.iter_all_changes().filter(|line| line.tag() == tag).count();
        FileDiff {
            path: self.target.shown.clone(),
            diff: lines.unified_diff().to_string(),
            added: count(ChangeTag::Insert),
            removed: count(ChangeTag::Delete),
        }
    }

    /// Puts the original back, or removes a new file.
    pub(crate) async fn restore(self, fs: &dyn Fs) -> Result<(), ToolError> {
        let Self { target, history, version, policy, .. } = self;
        if let Some(original) = history.original {
            let expect = version.map(|version| Expect::Version { version });
            return fs.write(&target, original, expect, &policy).await.map(drop);
        }
        // A command may have put a link on the way since the file was written.
        if crate::sandbox::resolve(&target.real) != target.real {
            return Err(target.stale());
        }
        os::remove_link(&target.real).map_err(|error| target.io_error(&error))?;
        for folder in target.real.ancestors().skip(1).take(history.new_folders) {
            // It stays if something else is in it.
            let _ = std::fs::remove_dir(folder);
        }
        Ok(())
    }
}
