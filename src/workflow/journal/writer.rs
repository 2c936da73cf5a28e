//! Appends to a journal.

use std::io;
use std::path::Path;

use parking_lot::Mutex;
use serde::Serialize;

use super::entries::{Entry, Header, VERSION};
use crate::base::Failure;
use crate::session::JsonlFile;

#[derive(Serialize)]
#[serde(tag = "type", rename = "run")]
struct FirstLine<H> {
    version: u32,
    #[serde(flatten)]
    header: H,
}

/// The one writer of a journal, which the run and its children share.
pub(in crate::workflow) struct Journal(Mutex<Writer>);

struct Writer {
    lines: JsonlFile,
    unwritten: Vec<u8>,
    is_synced: bool,
}

impl Journal {
    pub(in crate::workflow) fn create(path: &Path, header: &Header) -> io::Result<Self> {
        let mut unwritten = serde_json::to_vec(&FirstLine { version: VERSION, header })?;
        unwritten.push(b'\n');
        Ok(Self(Mutex::new(Writer { lines: JsonlFile::create(path)?, unwritten, is_synced: true })))
    }

    pub(in crate::workflow) fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(Mutex::new(Writer {
            lines: JsonlFile::open_at_end(path)?,
            unwritten: Vec::new(),
            is_synced: true,
        })))
    }

    /// It reaches the file at the next [`flush`](Self::flush).
    pub(in crate::workflow) fn add(&self, entry: &Entry) {
        let unwritten = &mut self.0.lock().unwritten;
        serde_json::to_writer(&mut *unwritten, entry).expect("an entry holds only JSON data");
        unwritten.push(b'\n');
    }

    pub(in crate::workflow) fn flush(&self) -> io::Result<()> {
        let Writer { lines, unwritten, is_synced } = &mut *self.0.lock();
        if !unwritten.is_empty() {
            lines.append(unwritten)?;
            unwritten.clear();
            *is_synced = false;
        }
        Ok(())
    }

    /// Adds an entry that a kill must not lose.
    pub(in crate::workflow) fn write(&self, entry: &Entry) -> Result<(), Failure> {
        self.add(entry);
        self.flush().map_err(Failure::storage)
    }

    /// Returns a blocking closure that syncs the file to disk, or `None` if nothing was flushed since the last one.
    pub(in crate::workflow) fn syncer(&self) -> Option<impl FnOnce() -> io::Result<()> + Send + use<>> {
        let mut writer = self.0.lock();
        (!std::mem::replace(&mut writer.is_synced, true)).then(|| writer.lines.syncer())
    }

    /// Resolves when all that was flushed would outlive a power cut.
    pub(in crate::workflow) async fn sync(&self) -> Result<(), Failure> {
        let sync = self.0.lock().lines.syncer();
        tokio::task::spawn_blocking(sync)
            .await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(Failure::storage)
    }
}
