//! Keeps the prefix `\\?\` out of paths. `std` adds it when it passes a long path to the system.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Foundation::MAX_PATH;
use windows_sys::Win32::Storage::FileSystem::{GetFinalPathNameByHandleW, VOLUME_NAME_DOS};

use crate::base::os::{check_names, slashed};

const VERBATIM: &str = r"\\?\";
const VERBATIM_UNC: &str = r"\\?\UNC\";

/// The absolute path with every link and short name resolved, in the letter case that it has on disk.
pub(crate) fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    // dunce leaves the prefix on a share and past 260 characters, where a file would not start with its own folder.
    Ok(plain(&dunce::canonicalize(path)?).into_owned())
}

/// Canonical, as on Unix. Windows gives the folder as it was typed.
pub(crate) fn current_dir() -> io::Result<PathBuf> {
    canonicalize(std::env::current_dir()?)
}

/// `path` without the prefix, unless it has a name such as `nul` that would then mean something else.
pub(crate) fn plain(path: &Path) -> Cow<'_, Path> {
    let (Some(Component::Prefix(prefix)), Some(text)) = (path.components().next(), path.to_str()) else {
        return path.into();
    };
    match prefix.kind() {
        _ if check_names(path).is_err() => path.into(),
        Prefix::VerbatimDisk(_) => Path::new(&text[VERBATIM.len()..]).into(),
        Prefix::VerbatimUNC(..) => PathBuf::from(format!(r"\\{}", &text[VERBATIM_UNC.len()..])).into(),
        _ => path.into(),
    }
}

/// A path as git prints it.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// A path as git reads it.
pub(crate) fn path_bytes(path: &Path) -> Cow<'_, [u8]> {
    slashed(path).into_owned().into_bytes().into()
}

/// `path` for a direct call to the system: with the prefix, so that it may be long, and a final NUL.
pub(super) fn wide(path: &Path) -> io::Result<Vec<u16>> {
    let path = std::path::absolute(path)?;
    let (added, skipped) = match path.components().next() {
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::Disk(_)) => (VERBATIM, 0),
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::UNC(..)) => (VERBATIM_UNC, 2),
        _ => ("", 0),
    };
    Ok(added.encode_utf16().chain(path.as_os_str().encode_wide().skip(skipped)).chain([0]).collect())
}

/// The canonical path of an open file or folder.
pub(super) fn path_of(file: &File) -> io::Result<PathBuf> {
    let mut buffer = vec![0; MAX_PATH as usize];
    loop {
        let (handle, capacity) = (file.as_raw_handle(), buffer.len() as u32);
        // SAFETY: the handle is open, and the buffer has room for `capacity` units.
        let length =
            unsafe { GetFinalPathNameByHandleW(handle, buffer.as_mut_ptr(), capacity, VOLUME_NAME_DOS) };
        match length as usize {
            0 => return Err(io::Error::last_os_error()),
            length if length < buffer.len() => {
                return Ok(plain(OsString::from_wide(&buffer[..length]).as_ref()).into_owned());
            }
            needed => buffer.resize(needed + 1, 0),
        }
    }
}
