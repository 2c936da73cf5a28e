//! Lets one process at a time edit a file that qdsh shares with dsh.
//!
//! dsh's lock is a file beside the one that is edited, which a killed writer leaves behind. qdsh also locks the folder,
//! which the system unlocks when a process dies, so it can tell that a lock file of its own kind is stale.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::base::os;

const MARK: &str = "qdsh\n";
const MAX_WAIT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct WriteLock {
    path: PathBuf,
    _folder: File,
}

impl WriteLock {
    pub(super) fn take(file: &Path) -> io::Result<Self> {
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder)?;
        let (folder, path) = (os::lock_folder(folder)?, file.with_added_extension("lock"));
        if fs::read_to_string(&path).is_ok_and(|holder| holder.ends_with(MARK)) {
            fs::remove_file(&path)?;
        }
        let mut created = create_when_free(&path)?;
        let lock = Self { path, _folder: folder };
        created.write_all(format!("{}\n{MARK}", std::process::id()).as_bytes())?;
        Ok(lock)
    }
}

fn create_when_free(path: &Path) -> io::Result<File> {
    let deadline = Instant::now() + MAX_WAIT;
    loop {
        match os::create_private(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created,
        }
        if Instant::now() >= deadline {
            break;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    // A writer names itself at once, so this one was killed before it could.
    if path.metadata().is_ok_and(|lock| lock.len() == 0) {
        fs::remove_file(path)?;
        return os::create_private(path);
    }
    let message =
        format!("another program holds {}; if dsh is not running, delete that file", path.display());
    Err(io::Error::new(ErrorKind::WouldBlock, message))
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
