//! Paths and files on Linux and macOS.

mod cpu;
mod draft;
mod shortage;
mod zone;

use std::borrow::Cow;
pub(crate) use std::env::current_dir;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, Permissions, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

pub(crate) use cpu::cpu_time;
pub(crate) use draft::{Draft, open_resolved, why_read_only};
use rustix::fs::Access;
pub(crate) use shortage::{shortage, shortage_on_spawn};
pub(crate) use zone::{system_zone_name, zone_named};

use super::FileInfo;

/// The unit of `st_blocks`.
const BLOCK_BYTES: u64 = 512;

/// The absolute path with every link resolved.
#[expect(clippy::disallowed_methods)]
pub(crate) fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

pub(crate) fn plain(path: &Path) -> Cow<'_, Path> {
    path.into()
}

/// A path as git prints it.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// A path as git reads it.
pub(crate) fn path_bytes(path: &Path) -> Cow<'_, [u8]> {
    path.as_os_str().as_bytes().into()
}

impl FileInfo {
    pub(crate) fn of(file: &File) -> io::Result<Self> {
        file.metadata().map(Self::new)
    }

    pub(crate) fn at(path: &Path) -> io::Result<Self> {
        path.metadata().map(Self::new)
    }

    /// Like [`at`](Self::at), but of a link itself.
    pub(crate) fn at_link(path: &Path) -> io::Result<Self> {
        path.symlink_metadata().map(Self::new)
    }

    fn new(metadata: Metadata) -> Self {
        Self {
            kind: metadata.file_type(),
            device: metadata.dev(),
            index: metadata.ino(),
            links: metadata.nlink(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

pub(crate) fn disk_usage(metadata: &Metadata) -> u64 {
    metadata.blocks() * BLOCK_BYTES
}

pub(crate) fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// An open file is in nobody's way here, so one attempt is enough.
pub(crate) fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    attempt()
}

pub(crate) fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

pub(crate) fn try_lock(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

pub(crate) fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    file.try_lock_shared()
}

pub(crate) fn unlock(file: &File) -> io::Result<()> {
    file.unlock()
}

/// Waits for the lock on `folder`, which is held until the result is dropped.
pub(crate) fn lock_folder(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    file.lock().map(|()| file)
}

pub(crate) fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    symlink(target, link)
}

/// Removes a file or a link, and never what a link leads to.
pub(crate) fn remove_link(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// Creates `folder` and its missing parents, for their owner alone.
pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Creates a file to append to, for its owner alone. Fails if it exists.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    File::options().append(true).create_new(true).mode(0o600).open(path)
}

/// Creates or empties a file that anyone may read.
pub(crate) fn create_public(path: &Path, is_executable: bool) -> io::Result<File> {
    let mode = if is_executable { 0o755 } else { 0o644 };
    File::options().write(true).create(true).truncate(true).mode(mode).open(path)
}

/// If other users can read `path`, the command that stops them.
pub(crate) fn others_can_read(path: &Path) -> Option<String> {
    (path.metadata().ok()?.mode() & 0o077 != 0).then(|| format!("chmod 600 {}", path.display()))
}

/// Gives its owner back the right to list and change `folder`.
pub(crate) fn make_writable(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

pub(crate) fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}

pub(crate) fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}
