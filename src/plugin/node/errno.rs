//! Node's names for system errors.

use std::io::{self, ErrorKind};

use super::sys::{self, Errno};

pub(super) fn describe(error: &io::Error) -> Errno {
    let text = error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase();
    if let Some(number) = error.raw_os_error() {
        return sys::errno(number, text);
    }
    let number = match error.kind() {
        ErrorKind::NotFound => sys::ENOENT,
        ErrorKind::PermissionDenied => sys::EACCES,
        ErrorKind::InvalidInput => sys::EINVAL,
        ErrorKind::OutOfMemory => sys::ENOMEM,
        ErrorKind::BrokenPipe => sys::EPIPE,
        _ => sys::EIO,
    };
    Errno { message: text, ..sys::errno(number, String::new()) }
}
