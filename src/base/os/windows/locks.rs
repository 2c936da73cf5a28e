//! Locks that keep out other locks and nothing else, as on Unix.
//!
//! Windows refuses to read a locked range, and `File::lock` locks the whole file. These lock one byte far past its end.

use std::fs::{File, TryLockError};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_DELETE_ON_CLOSE, LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
};
use windows_sys::Win32::System::IO::{OVERLAPPED, OVERLAPPED_0, OVERLAPPED_0_0};

use super::errors::code;
use super::{check, patiently};

/// The upper half of the locked byte's offset.
const OFFSET_HIGH: u32 = 1 << 30;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// `file` must be open for reading or writing, and not only for appending.
fn acquire(file: &File, flags: u32) -> io::Result<()> {
    let offset = OVERLAPPED_0 { Anonymous: OVERLAPPED_0_0 { Offset: 0, OffsetHigh: OFFSET_HIGH } };
    let mut request = OVERLAPPED { Anonymous: offset, ..OVERLAPPED::default() };
    // SAFETY: the handle is open and synchronous, so the call is done with `request` when it returns.
    check(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &raw mut request) })
}

fn try_acquire(file: &File, flags: u32) -> Result<(), TryLockError> {
    acquire(file, flags | LOCKFILE_FAIL_IMMEDIATELY).map_err(|error| match code(&error) {
        Some(ERROR_LOCK_VIOLATION) => TryLockError::WouldBlock,
        _ => TryLockError::Error(error),
    })
}

pub(crate) fn lock(file: &File) -> io::Result<()> {
    acquire(file, LOCKFILE_EXCLUSIVE_LOCK)
}

pub(crate) fn try_lock(file: &File) -> Result<(), TryLockError> {
    try_acquire(file, LOCKFILE_EXCLUSIVE_LOCK)
}

pub(crate) fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
    try_acquire(file, 0)
}

pub(crate) fn unlock(file: &File) -> io::Result<()> {
    // SAFETY: the handle is open.
    check(unsafe { UnlockFile(file.as_raw_handle(), 0, OFFSET_HIGH, 1, 0) })
}

/// Waits for the lock on `folder`, which is held until the result is dropped. A folder cannot be locked, so the lock
/// is a file in it that is open to one process at a time, and goes when that ends.
pub(crate) fn lock_folder(folder: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true).truncate(false).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    patiently(|| {
        loop {
            match options.open(folder.join(".qdsh-lock")) {
                Err(error) if code(&error) == Some(ERROR_SHARING_VIOLATION) => {
                    std::thread::sleep(POLL_INTERVAL)
                }
                opened => return opened,
            }
        }
    })
}
