//! Metadata, reads at an offset, and links.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_dir};
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_READ_ATTRIBUTES, FILE_WRITE_DATA, FileBasicInfo, GetFileInformationByHandle,
    GetFileInformationByHandleEx,
};

use super::{check, patiently};
use crate::base::os::FileInfo;

/// Windows counts steps of 100 ns since 1601.
const TICKS_PER_SECOND: i64 = 10_000_000;
const SECONDS_BEFORE_1970: i64 = 11_644_473_600;

/// Opens a file or a folder with just these rights.
pub(super) fn open_for(path: &Path, access: u32, flags: u32) -> io::Result<File> {
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags).open(path)
}

impl FileInfo {
    pub(crate) fn of(file: &File) -> io::Result<Self> {
        let (mut info, mut times) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
        let (handle, size) = (file.as_raw_handle(), size_of_val(&times) as u32);
        // SAFETY: the handle is open, and each call gets the structure that it fills.
        unsafe {
            check(GetFileInformationByHandle(handle, &raw mut info))?;
            check(GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size))?;
        }
        let since_1970 =
            |ticks: i64| (ticks / TICKS_PER_SECOND - SECONDS_BEFORE_1970, ticks % TICKS_PER_SECOND * 100);
        let metadata = file.metadata()?;
        Ok(Self {
            kind: metadata.file_type(),
            device: info.dwVolumeSerialNumber.into(),
            index: (u64::from(info.nFileIndexHigh) << 32) | u64::from(info.nFileIndexLow),
            links: info.nNumberOfLinks.into(),
            size: metadata.len(),
            modified: since_1970(times.LastWriteTime),
            changed: since_1970(times.ChangeTime),
        })
    }

    pub(crate) fn at(path: &Path) -> io::Result<Self> {
        Self::of(&open_for(path, FILE_READ_ATTRIBUTES, 0)?)
    }

    /// Like [`at`](Self::at), but of a link itself.
    pub(crate) fn at_link(path: &Path) -> io::Result<Self> {
        Self::of(&open_for(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT)?)
    }
}

/// The space that is allocated would take a call for each file.
pub(crate) fn disk_usage(metadata: &Metadata) -> u64 {
    metadata.len()
}

/// Unlike on Unix, it moves the cursor.
pub(crate) fn read_exact_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}

/// Makes a junction, since a symbolic link needs a privilege. Only the latter can lead to a share.
pub(crate) fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    if target.as_os_str().as_encoded_bytes().starts_with(br"\\") {
        return symlink_dir(target, link);
    }
    junction::create(target, link).map_err(|error| {
        // A junction starts as an empty folder.
        if error.kind() != io::ErrorKind::AlreadyExists {
            let _ = fs::remove_dir(link);
        }
        io::Error::new(error.kind(), format!("cannot make a junction to {}: {error}", target.display()))
    })
}

/// Removes a file or a link, and never what a link leads to.
pub(crate) fn remove_link(path: &Path) -> io::Result<()> {
    let kind = path.symlink_metadata()?.file_type();
    patiently(|| match kind.is_symlink_dir() {
        true => fs::remove_dir(path),
        // Only some file systems remove a read-only file.
        false => fs::remove_file(path).inspect_err(|_| drop(kind.is_file().then(|| make_writable(path)))),
    })
}

/// Creates or empties a file that has its folder's permissions. Its extension says whether it is a program.
pub(crate) fn create_public(path: &Path, _is_executable: bool) -> io::Result<File> {
    File::create(path)
}

/// Clears the read-only attribute.
#[expect(clippy::permissions_set_readonly_false, reason = "on Windows it grants nobody anything")]
pub(crate) fn make_writable(path: &Path) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

pub(crate) fn is_writable(path: &Path) -> bool {
    open_for(path, FILE_WRITE_DATA, 0).is_ok()
}

pub(crate) fn is_executable(_: &Metadata) -> bool {
    false
}
