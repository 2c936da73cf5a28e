//! Reads and replaces a file whose path was resolved and checked, although a command may have added a link since.
//!
//! Each handle is asked where it really leads. A folder is held open without `FILE_SHARE_DELETE`, so that neither it
//! nor a folder above it can be swapped for a junction meanwhile.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_HIDDEN, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FILE_SHARE_READ,
    FILE_SHARE_WRITE, FILE_TRAVERSE,
};

use super::acl::copy_acl;
use super::paths::path_of;
use super::patiently;
use crate::base::os::files::draft_name;
use crate::base::os::{FileInfo, same_path};

fn check_place(file: &File, expected: &Path) -> io::Result<()> {
    if same_path(&path_of(file)?, expected) {
        return Ok(());
    }
    Err(io::Error::other("it was moved, or a link was put on its path, while it was being opened"))
}

/// Fails if a link leads anywhere else.
pub(crate) fn open_resolved(path: &Path) -> io::Result<File> {
    let file = patiently(|| File::open(path))?;
    check_place(&file, path).map(|()| file)
}

/// A rename may replace a read-only file, so callers ask this first.
pub(crate) fn why_read_only(_: &Path, found: &Metadata) -> Option<String> {
    let cause = "it is read-only; if it is meant to change, use `attrib -r` first";
    found.permissions().readonly().then(|| cause.to_owned())
}

/// A file's next content, in a temporary file beside it. That is removed unless it is committed.
pub(crate) struct Draft<'a> {
    _folder: File,
    path: PathBuf,
    target: &'a Path,
    is_committed: bool,
}

impl<'a> Draft<'a> {
    /// `old` is the file at `target`, whose permissions the draft takes.
    pub(crate) fn write(target: &'a Path, old: Option<&Metadata>, bytes: &[u8]) -> io::Result<Self> {
        let parent = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let folder = hold_folder(parent)?;
        let path = parent.join(draft_name());
        let hidden = old.map_or(0, |old| old.file_attributes() & FILE_ATTRIBUTE_HIDDEN);
        let mut file = File::options().write(true).create_new(true).attributes(hidden).open(&path)?;
        let draft = Self { _folder: folder, path, target, is_committed: false };
        // An empty folder can be turned into a junction even while it is held.
        check_place(&file, &draft.path)?;
        if old.is_some() {
            // This fails where there are no ACLs, or a share keeps them to itself. The folder's then apply.
            let _ = copy_acl(target, &draft.path);
        }
        file.write_all(bytes)?;
        Ok(draft)
    }

    /// It may be tried again after a failure.
    pub(crate) fn commit(&mut self) -> io::Result<FileInfo> {
        if !self.is_committed {
            fs::rename(&self.path, self.target)?;
            self.is_committed = true;
        }
        FileInfo::at_link(self.target)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if !self.is_committed {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Opens a folder, creating it and its missing parents.
fn hold_folder(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    // The right to read attributes would not be enough to keep others from renaming it.
    options.access_mode(FILE_TRAVERSE | FILE_READ_ATTRIBUTES).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
    options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    let folder = match (patiently(|| options.open(path)), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            let _parent = hold_folder(parent)?;
            fs::create_dir_all(path)?;
            options.open(path)?
        }
        (opened, _) => opened?,
    };
    if !folder.metadata()?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    check_place(&folder, path).map(|()| folder)
}
