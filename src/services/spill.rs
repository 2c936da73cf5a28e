//! Stores spilled tool results. Each file is named by a hash of its content, so the same result gives the same
//! model request in every run.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::agent::{Agent, Call, Service};
use crate::base::os;

/// Cleanup deletes only files with this prefix, since the folder may also hold the user's files.
const PREFIX: &str = "qdsh-spill-";

pub(crate) struct SpillStore {
    root: PathBuf,
    lifetime: Option<Duration>,
    swept: Once,
}

impl Service for SpillStore {
    const NAME: &'static str = "spillStore";
}

impl SpillStore {
    pub(crate) fn new(root: PathBuf, lifetime: Option<Duration>) -> Self {
        Self { root, lifetime, swept: Once::new() }
    }

    fn create(&self) -> io::Result<SpillFile> {
        os::create_private_folder(&self.root)?;
        self.swept.call_once(|| self.sweep());
        Ok(SpillFile { file: os::private_draft(&self.root, PREFIX)?, hash: Sha256::new() })
    }

    pub(crate) async fn save(self: Arc<Self>, text: String) -> io::Result<PathBuf> {
        let write = move || {
            let mut file = self.create()?;
            file.append(text.as_bytes())?;
            file.finish()
        };
        tokio::task::spawn_blocking(write).await?
    }

    /// Deletes expired files. One that cannot be deleted is left for the next process.
    fn sweep(&self) {
        let Some(lifetime) = self.lifetime else { return };
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
            if age > Some(lifetime) && entry.file_name().to_string_lossy().starts_with(PREFIX) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// A file being written. Dropping it unfinished deletes it.
struct SpillFile {
    file: NamedTempFile,
    hash: Sha256,
}

impl SpillFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.update(bytes);
        self.file.write_all(bytes)
    }

    fn finish(self) -> io::Result<PathBuf> {
        let name = hex::encode(&self.hash.finalize()[..12]);
        let path = self.file.path().with_file_name(format!("{PREFIX}{name}.txt"));
        os::persist(self.file, &path)?;
        Ok(path)
    }
}

/// How much of a stream waits in memory before it is written.
const WRITE_AT_BYTES: usize = 256 << 10;

/// Saves a stream as it arrives. Bytes gather in memory, and are written on the blocking thread pool.
pub(crate) struct SpillWriter {
    store: Arc<SpillStore>,
    pending: Mutex<Vec<u8>>,
    /// `None` until the first write. An error discards the whole file, since one with a gap would mislead.
    file: Mutex<Option<io::Result<SpillFile>>>,
}

impl SpillWriter {
    pub(crate) fn new(store: Arc<SpillStore>) -> Arc<Self> {
        Arc::new(Self { store, pending: Mutex::default(), file: Mutex::default() })
    }

    pub(crate) fn push(&self, bytes: &[u8]) {
        self.pending.lock().extend_from_slice(bytes);
    }

    /// Writes what has gathered, if that is much. Awaiting it slows the stream down to the speed of the disk.
    pub(crate) async fn catch_up(self: Arc<Self>) {
        if self.pending.lock().len() >= WRITE_AT_BYTES {
            let write = move || {
                let mut file = self.file.lock();
                *file = Some(self.write_pending(file.take()));
            };
            let _ = tokio::task::spawn_blocking(write).await;
        }
    }

    /// Writes the rest, and gives the file's path. It blocks.
    pub(crate) fn finish(&self) -> io::Result<PathBuf> {
        let closed = Err(io::Error::other("the file is finished"));
        let file = self.file.lock().replace(closed);
        self.write_pending(file)?.finish()
    }

    fn write_pending(&self, file: Option<io::Result<SpillFile>>) -> io::Result<SpillFile> {
        let bytes = std::mem::take(&mut *self.pending.lock());
        let mut file = file.unwrap_or_else(|| self.store.create())?;
        file.append(&bytes).map(|()| file)
    }
}

/// Enough for a notice with a path in it, and a command's exit status.
const NOTICE_BYTES: usize = 1024;

#[derive(Clone)]
pub(crate) struct InlineLimit(pub usize);

/// The inline size limit for `call`. Calls from programs have none, nor does `read`, which reads spilled results back.
pub(crate) fn limit(call: &Call) -> Option<usize> {
    let InlineLimit(bytes) = call.agent.scope.nearest()?;
    (call.parent.is_none() && call.name != "read").then_some(bytes)
}

/// How many bytes a tool that does its own spilling may return without being spilled again.
pub(crate) fn room(call: &Call) -> usize {
    limit(call).map_or(usize::MAX, |bytes| bytes.saturating_sub(NOTICE_BYTES).max(bytes / 2))
}

pub(crate) fn pointer(path: &Path) -> String {
    format!("Full result stored at: {} (use read or grep on it)", os::slashed(path))
}

/// Saves `text`, and says where it is. `None` if there is no store or it fails.
pub(crate) async fn save(agent: &Agent, text: String) -> Option<String> {
    let saved = agent.scope.service::<SpillStore>()?.save(text).await;
    let warn = |error| agent.host().env.warnings.warn(format!("cannot save a large result: {error}"));
    saved.map(|path| pointer(&path)).map_err(warn).ok()
}
