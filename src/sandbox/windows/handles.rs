//! Handles, and how they pass from one process to another.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::ptr;

use windows_sys::Win32::Foundation::{
    DUPLICATE_SAME_ACCESS, DuplicateHandle, FALSE, HANDLE_FLAG_INHERIT, SetHandleInformation,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;
use windows_sys::core::BOOL;

/// The result of a system call that gives zero on failure.
pub(super) fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Every child would otherwise inherit this process's stdin, stdout and stderr, beside those that it is given.
pub(super) fn keep_stdio_private() {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call only changes a flag, and fails for a stream that is missing.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Moves `handle` into `process`, whose children will not inherit it. Gives its number there.
pub(super) fn give(handle: impl Into<OwnedHandle>, process: RawHandle) -> io::Result<usize> {
    let (handle, mut copy): (OwnedHandle, RawHandle) = (handle.into(), ptr::null_mut());
    // SAFETY: both handles are open, and `copy` is a valid place for the new one.
    check(unsafe {
        let (own, ours) = (GetCurrentProcess(), handle.as_raw_handle());
        DuplicateHandle(own, ours, process, &mut copy, 0, FALSE, DUPLICATE_SAME_ACCESS)
    })?;
    Ok(copy as usize)
}

/// # Safety
///
/// `number` must come from [`give`] for this process, and be taken only once.
pub(super) unsafe fn take(number: usize) -> OwnedHandle {
    // SAFETY: the caller vouches that the handle is open and has no other owner.
    unsafe { OwnedHandle::from_raw_handle(number as RawHandle) }
}
