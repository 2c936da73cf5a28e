//! Tells when every command that was started in a folder has gone, even those of a qdsh that was killed.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A file on which each launcher holds a shared lock until its whole process tree has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProcessLock(pub PathBuf);

pub(super) fn hold(path: &Path) -> io::Result<File> {
    // Windows locks no file that is open only for appending.
    let file = File::options().read(true).append(true).create(true).open(path)?;
    file.lock_shared().map(|()| file)
}

impl ProcessLock {
    /// Returns false if some command is still running after `limit`.
    pub(crate) async fn wait_until_free(&self, limit: Duration) -> bool {
        let Ok(file) = File::open(&self.0) else { return true };
        let free = async {
            while file.try_lock().is_err() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let is_free = tokio::time::timeout(limit, free).await.is_ok();
        // Closing alone would leave it locked while a process that is being spawned has a copy of the descriptor.
        let _ = file.unlock();
        is_free
    }
}
