//! The errors that mean a file is held open, or that the machine ran out of something.

use std::io;
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_COMMITMENT_LIMIT, ERROR_DELETE_PENDING, ERROR_DIR_NOT_EMPTY, ERROR_DISK_FULL,
    ERROR_DISK_QUOTA_EXCEEDED, ERROR_HANDLE_DISK_FULL, ERROR_LOCK_VIOLATION, ERROR_MAX_THRDS_REACHED,
    ERROR_NO_PROC_SLOTS, ERROR_NO_SYSTEM_RESOURCES, ERROR_NOT_ENOUGH_MEMORY, ERROR_NOT_ENOUGH_QUOTA,
    ERROR_OUTOFMEMORY, ERROR_SHARING_VIOLATION, ERROR_TOO_MANY_OPEN_FILES, ERROR_USER_MAPPED_FILE,
};

use crate::base::os::Shortage;

/// About a second in all, which is enough for a virus scanner or an indexer to let go.
const PAUSES_MS: [u64; 8] = [1, 5, 20, 50, 100, 200, 300, 400];

pub(super) fn code(error: &io::Error) -> Option<u32> {
    error.raw_os_error().map(i32::cast_unsigned)
}

/// Tries again while another program may have the file open, and then says so.
pub(crate) fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut pauses = PAUSES_MS.into_iter();
    loop {
        let error = match attempt() {
            Ok(done) => return Ok(done),
            Err(error) => error,
        };
        let cause = match code(&error) {
            Some(
                ERROR_SHARING_VIOLATION
                | ERROR_LOCK_VIOLATION
                | ERROR_USER_MAPPED_FILE
                | ERROR_DELETE_PENDING,
            ) => "another program has it open; close it there, then retry",
            Some(ERROR_ACCESS_DENIED) => "access is denied, or another program has it open",
            Some(ERROR_DIR_NOT_EMPTY) => "the folder is not empty, or another program has a file in it open",
            _ => return Err(error),
        };
        match pauses.next() {
            Some(pause) => std::thread::sleep(Duration::from_millis(pause)),
            None => return Err(io::Error::new(error.kind(), cause)),
        }
    }
}

pub(crate) fn shortage(error: &io::Error) -> Option<Shortage> {
    let (cause, fix) = match code(error)? {
        ERROR_TOO_MANY_OPEN_FILES => ("the limit on open files is reached", "close other programs"),
        ERROR_NOT_ENOUGH_MEMORY | ERROR_OUTOFMEMORY | ERROR_COMMITMENT_LIMIT => {
            ("the machine is out of memory", "free some memory or enlarge the paging file")
        }
        ERROR_DISK_FULL | ERROR_HANDLE_DISK_FULL | ERROR_DISK_QUOTA_EXCEEDED => {
            ("the disk or its quota is full", "free some space")
        }
        ERROR_NO_SYSTEM_RESOURCES
        | ERROR_NOT_ENOUGH_QUOTA
        | ERROR_NO_PROC_SLOTS
        | ERROR_MAX_THRDS_REACHED => ("a limit on processes or handles is reached", "close other programs"),
        _ => return None,
    };
    Some(Shortage { cause, fix })
}
