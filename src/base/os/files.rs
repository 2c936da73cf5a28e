//! File operations that are built on those of each system.

use std::fs::{self, File, FileType};
use std::io;
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

use super::{WINDOWS, canonicalize, create_private, patiently};

/// Matches every [`draft_name`].
pub(crate) const DRAFT_GLOB: &str = ".qdsh-????????????????.tmp";

/// A name for the temporary file of an edit.
pub(super) fn draft_name() -> String {
    format!(".qdsh-{:016x}.tmp", fastrand::u64(..))
}

/// The parts of a file's metadata that `std` gives only on Unix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileInfo {
    pub kind: FileType,
    pub device: u64,
    pub index: u64,
    /// How many hard links it has, which is 0 once it is removed.
    pub links: u64,
    pub size: u64,
    /// Seconds and nanoseconds since 1970.
    pub modified: (i64, i64),
    /// Like `modified`, but a change of metadata moves it too, and programs do not set it back.
    pub changed: (i64, i64),
}

impl FileInfo {
    /// What all the hard links to a file share, and no other file has.
    pub(crate) fn id(&self) -> (u64, u64) {
        (self.device, self.index)
    }
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    patiently(|| fs::rename(from, to))
}

/// A new temporary folder, by its canonical path, as the sandbox needs it.
pub(crate) fn temp_folder() -> io::Result<TempDir> {
    TempDir::with_prefix_in("qdsh-", canonicalize(std::env::temp_dir())?)
}

/// Creates a folder with all that `fill` puts in it, or else nothing. Fails if `path` exists.
pub(crate) fn create_folder_with(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent)?;
    let draft = TempDir::with_prefix_in(".qdsh-", parent)?;
    fill(draft.path())?;
    rename(draft.path(), path)
}

/// A temporary file in `folder` that only its owner can read.
pub(crate) fn private_draft(folder: &Path, prefix: &str) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(prefix).make_in(folder, create_private)
}

/// Like `NamedTempFile::persist`, which on Windows fails for a long path, or while anyone reads the old file.
pub(crate) fn persist(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut draft = draft.into_temp_path();
    rename(&draft, path)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Windows cuts a file, syncs it or sets its times only through a handle that may write anywhere in it.
pub(crate) fn with_write_access(
    file: &File,
    path: &Path,
    action: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    if WINDOWS { action(&File::options().write(true).open(path)?) } else { action(file) }
}

/// Runs `remove` on a folder while `lock` holds a file in it. Some of Windows' file systems keep a deleted file, and
/// so its folder, until it is closed. Nobody can open it meanwhile.
pub(crate) fn remove_locked<T>(lock: T, mut remove: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let removed = remove();
    drop(lock);
    if WINDOWS && removed.is_err() { patiently(remove) } else { removed }
}
