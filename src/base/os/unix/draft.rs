//! Reads and replaces a file whose path was resolved and checked, although a command may have added a link since.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Component, Path};

use rustix::fs::{Access, AtFlags, Mode, OFlags, mkdirat, openat, renameat, unlinkat};
use rustix::io::Errno;

use crate::base::os::FileInfo;
use crate::base::os::files::draft_name;

/// Follows no link in the file's place, and does not wait on a FIFO.
pub(crate) fn open_resolved(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

/// A rename needs no right to the file that it replaces, and root needs none at all, so callers ask this first.
pub(crate) fn why_read_only(path: &Path, found: &Metadata) -> Option<String> {
    let is_read_only =
        found.permissions().readonly() || rustix::fs::access(path, Access::WRITE_OK) == Err(Errno::ACCESS);
    let mode = found.mode() & 0o777;
    is_read_only
        .then(|| format!("it is read-only (mode {mode:03o}); if it is meant to change, use chmod first"))
}

/// A file's next content, in a temporary file beside it. That is removed unless it is committed.
pub(crate) struct Draft<'a> {
    folder: OwnedFd,
    name: String,
    target: &'a OsStr,
    file: File,
    is_committed: bool,
}

impl<'a> Draft<'a> {
    /// `old` is the file at `path`, whose owner and permissions the draft takes.
    pub(crate) fn write(path: &'a Path, old: Option<&Metadata>, bytes: &[u8]) -> io::Result<Self> {
        let (parent, target) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let folder = open_folder(parent)?;
        let name = draft_name();
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = File::from(openat(&folder, &name, flags, Mode::from_raw_mode(0o666))?);
        let mut draft = Self { folder, name, target, file, is_committed: false };
        if let Some(old) = old {
            // Only root may change the owner. For anyone else this fails, and the file becomes theirs.
            let _ = fchown(&draft.file, Some(old.uid()), Some(old.gid()));
            draft.file.set_permissions(old.permissions())?;
        }
        draft.file.write_all(bytes)?;
        Ok(draft)
    }

    pub(crate) fn commit(&mut self) -> io::Result<FileInfo> {
        renameat(&self.folder, &self.name, &self.folder, self.target)?;
        self.is_committed = true;
        FileInfo::of(&self.file)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if !self.is_committed {
            let _ = unlinkat(&self.folder, &self.name, AtFlags::empty());
        }
    }
}

/// Opens a folder, creating missing parents and following no link.
fn open_folder(path: &Path) -> io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    const ACCESS: OFlags = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    const ACCESS: OFlags = OFlags::RDONLY;
    let flags = ACCESS | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut folder = rustix::fs::open("/", flags, Mode::empty())?;
    for name in path.components().filter(|part| *part != Component::RootDir).map(Component::as_os_str) {
        folder = match openat(&folder, name, flags, Mode::empty()) {
            Err(Errno::NOENT) => match mkdirat(&folder, name, Mode::from_raw_mode(0o777)) {
                Ok(()) | Err(Errno::EXIST) => openat(&folder, name, flags, Mode::empty()),
                Err(error) => Err(error),
            },
            opened => opened,
        }?;
    }
    Ok(folder)
}
