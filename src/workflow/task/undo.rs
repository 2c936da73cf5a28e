//! Remembers what the file tools change in place, so that a failed child's edits can be taken back.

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
use sha2::{Digest, Sha256};
use similar::{ChangeTag, TextDiff};

use crate::agent::{Agent, ToolError};
use crate::base::blocking::off_thread;
use crate::base::{Failure, json_path};
use crate::sandbox::{Mode, Policy};
use crate::services::fs::{EditHook, Expect, Fs, PendingEdit, Target};
use crate::session::JsonlFile;
use crate::workflow::journal::{Change, Effects};

/// It is on disk, since a child may go on in another process.
pub(super) struct UndoLog {
    path: PathBuf,
    workspace: PathBuf,
    writer: Arc<Mutex<Option<JsonlFile>>>,
    /// The files whose first content is in the log.
    saved: Mutex<HashSet<PathBuf>>,
}

/// One write, logged before it is made.
#[derive(Serialize, Deserialize)]
struct Line {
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
    /// The hashes of the original and of each content that the child wrote.
    own: Vec<Option<String>>,
    /// Something else changed the file between two of the writes.
    is_shared: bool,
}

fn hash(content: &[u8]) -> String {
    hex::encode(&Sha256::digest(content)[..16])
}

#[async_trait]
impl EditHook for UndoLog {
    async fn before_write(&self, _: &Agent, edit: &mut PendingEdit<'_>) -> Result<(), ToolError> {
        let path = edit.target.real.clone();
        let is_scratch = edit.policy.temp.as_ref().is_some_and(|temp| path.starts_with(temp));
        if is_scratch || !edit.policy.may_write(&path) {
            return Ok(());
        }
        let is_first = self.saved.lock().insert(path.clone());
        let line = Line {
            new_folders: path.ancestors().skip(1).take_while(|folder| !folder.exists()).count(),
            path,
            before: edit.before.map(hash),
            after: hash(edit.after),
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
        Ok(off_thread(append).await.map_err(Failure::storage)?)
    }
}

impl UndoLog {
    pub(super) fn new(path: PathBuf, workspace: &Path) -> Self {
        Self { path, workspace: workspace.to_owned(), writer: Arc::default(), saved: Mutex::default() }
    }

    async fn histories(&self) -> io::Result<IndexMap<PathBuf, History>> {
        let (log, mut histories) = (self.path.clone(), IndexMap::new());
        for line in off_thread(move || JsonlFile::read(&log)).await?.lines() {
            let Line { path, before, after, original, new_folders } = serde_json::from_str(line)?;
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
        Ok(histories)
    }

    /// Describes the edits in `effects`, and takes them back if `must_undo`.
    pub(super) async fn finish(
        &self,
        fs: &(dyn Fs + 'static),
        must_undo: bool,
        effects: &mut Effects,
    ) -> io::Result<()> {
        if !self.path.exists() {
            return Ok(());
        }
        // Each path passed the child's own policy when it was logged.
        let policy =
            Policy { mode: Mode::DangerFullAccess, ..Policy::read_only(self.workspace.clone(), Vec::new()) };
        let (mut change, mut diff) = (Change::default(), String::new());
        for (real, history) in self.histories().await? {
            let target = Target { shown: Target::name(&real, &self.workspace), real };
            let version = fs.stat(&target).await.ok().flatten().map(|info| info.version);
            let now = fs.read_whole(&target, &policy).await.ok();
            if now == history.original {
                continue;
            }
            add_diff(&mut change, &mut diff, &target.shown, [&history.original, &now]);
            if must_undo {
                let is_ours = !history.is_shared && history.own.contains(&now.as_deref().map(hash));
                let expect = version.map(|version| Expect::Version { version });
                let is_undone = is_ours && restore(fs, &target, history, expect, &policy).await;
                if is_undone { &mut effects.undone } else { &mut effects.not_undone }
                    .push(target.shown.into());
            }
        }
        change.set_diff(&diff);
        effects.change = (change.files > 0).then_some(change);
        std::fs::remove_file(&self.path)
    }
}

async fn restore(
    fs: &dyn Fs,
    target: &Target,
    history: History,
    expect: Option<Expect>,
    policy: &Policy,
) -> bool {
    if let Some(original) = history.original {
        return fs.write(target, original, expect, policy).await.is_ok();
    }
    // A command may have put a link on the way since the file was written.
    let is_removed =
        crate::sandbox::resolve(&target.real) == target.real && std::fs::remove_file(&target.real).is_ok();
    for folder in target.real.ancestors().skip(1).take(history.new_folders).filter(|_| is_removed) {
        // It stays if something else is in it.
        let _ = std::fs::remove_dir(folder);
    }
    is_removed
}

fn add_diff(change: &mut Change, diff: &mut String, name: &str, contents: [&Option<Vec<u8>>; 2]) {
    let [old, new] = contents.map(|content| String::from_utf8_lossy(content.as_deref().unwrap_or_default()));
    let lines = TextDiff::configure().timeout(Duration::from_millis(50)).diff_lines(&*old, &*new);
    let count = |tag| lines.iter_all_changes().filter(|line| line.tag() == tag).count();
    change.files += 1;
    change.added += count(ChangeTag::Insert);
    change.removed += count(ChangeTag::Delete);
    diff.push_str(&lines.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string());
}
