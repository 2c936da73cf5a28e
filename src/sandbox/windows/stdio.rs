//! What qdsh's own stdout and stderr are connected to.

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::{AsHandle, AsRawHandle};

use windows_sys::Win32::Foundation::{CompareObjectHandles, FALSE};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_PIPE, GetFileType};
use windows_sys::Win32::System::Console::{
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, SetConsoleMode,
};

/// Has the console understand escape sequences, also under `NO_COLOR`. Without that, a line that fills the width
/// moves the cursor down, and each redraw of a progress bar leaves a copy behind.
pub(super) fn enable_escape_sequences() {
    for stream in [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        let mut mode = 0;
        // SAFETY: `mode` is a valid place for the mode. Both calls fail for a stream that is no console.
        unsafe {
            if GetConsoleMode(stream, &mut mode) != FALSE {
                SetConsoleMode(stream, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
            }
        }
    }
}

/// Whether stderr is a pipe or a socket, whose reader can make a write wait.
pub(crate) fn stderr_is_pipe() -> bool {
    // SAFETY: the call only inspects the handle, and fails for a stream that is missing.
    unsafe { GetFileType(io::stderr().as_raw_handle()) == FILE_TYPE_PIPE }
}

pub(crate) fn stderr_is_stdout() -> bool {
    // SAFETY: the call only inspects the handles.
    unsafe { CompareObjectHandles(io::stdout().as_raw_handle(), io::stderr().as_raw_handle()) != FALSE }
}

/// One write, which does not hold the standard library's lock while it waits. It is not for a console.
pub(crate) fn write_stderr(bytes: &[u8]) -> io::Result<usize> {
    File::from(io::stderr().as_handle().try_clone_to_owned()?).write(bytes)
}
