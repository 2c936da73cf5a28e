//! Node's names for system errors.

use std::io::{self, ErrorKind};

use super::convert::constants;

pub(super) const CODES: &[(&str, i32)] = &constants! {
    E2BIG EACCES EAGAIN EBADF EBUSY EDQUOT EEXIST EFBIG EINTR EINVAL EIO EISDIR ELOOP EMFILE EMLINK
    ENAMETOOLONG ENFILE ENODEV ENOENT ENOEXEC ENOMEM ENOSPC ENOSYS ENOTDIR ENOTEMPTY ENOTSUP ENXIO EPERM
    EPIPE EROFS ESPIPE ESRCH ETIMEDOUT ETXTBSY EXDEV ECONNREFUSED ECONNRESET EHOSTUNREACH ENETUNREACH
};

/// The number, the code and a lower-case description.
pub(super) fn describe(error: &io::Error) -> (i32, &'static str, String) {
    let number = error.raw_os_error().unwrap_or(match error.kind() {
        ErrorKind::NotFound => libc::ENOENT,
        ErrorKind::PermissionDenied => libc::EACCES,
        ErrorKind::InvalidInput => libc::EINVAL,
        ErrorKind::OutOfMemory => libc::ENOMEM,
        _ => libc::EIO,
    });
    let code = CODES.iter().find(|(_, known)| *known == number).map_or("UNKNOWN", |(code, _)| code);
    let message = match number {
        libc::EEXIST => "file already exists".to_owned(),
        libc::EISDIR => "illegal operation on a directory".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase(),
    };
    (number, code, message)
}
