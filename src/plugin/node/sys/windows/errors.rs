//! The codes, numbers and messages that Node gives the errors of Windows.

use std::collections::BTreeMap;

use windows_sys::Win32::Foundation::*;

use crate::plugin::node::sys::Errno;

// For each code that qdsh raises itself, an error of Windows that has that code.
pub(crate) const EACCES: i32 = ERROR_CANT_ACCESS_FILE as i32;
pub(crate) const EBADF: i32 = ERROR_INVALID_HANDLE as i32;
pub(crate) const EFBIG: i32 = ERROR_FILE_TOO_LARGE as i32;
pub(crate) const EINVAL: i32 = ERROR_INVALID_PARAMETER as i32;
pub(crate) const EIO: i32 = ERROR_IO_DEVICE as i32;
pub(crate) const EISDIR: i32 = ERROR_INVALID_FUNCTION as i32;
pub(crate) const ENOBUFS: i32 = WSAENOBUFS as i32;
pub(crate) const ENOENT: i32 = ERROR_FILE_NOT_FOUND as i32;
pub(crate) const ENOMEM: i32 = ERROR_OUTOFMEMORY as i32;
pub(crate) const EPIPE: i32 = ERROR_BROKEN_PIPE as i32;
pub(crate) const ETIMEDOUT: i32 = WSAETIMEDOUT as i32;
pub(super) const EEXIST: i32 = ERROR_FILE_EXISTS as i32;
pub(super) const ENOSYS: i32 = ERROR_CALL_NOT_IMPLEMENTED as i32;
pub(super) const EPERM: i32 = ERROR_ACCESS_DENIED as i32;
pub(super) const ESRCH: i32 = ERROR_PROCESS_ABORTED as i32;

const WSAEACCES: u32 = 10013;
const WSAEAFNOSUPPORT: u32 = 10047;
const WSAEADDRINUSE: u32 = 10048;
const WSAEADDRNOTAVAIL: u32 = 10049;
const WSAENETUNREACH: u32 = 10051;
const WSAECONNABORTED: u32 = 10053;
const WSAECONNRESET: u32 = 10054;
const WSAENOBUFS: u32 = 10055;
const WSAENOTCONN: u32 = 10057;
const WSAETIMEDOUT: u32 = 10060;
const WSAECONNREFUSED: u32 = 10061;
const WSAEHOSTUNREACH: u32 = 10065;

const UNKNOWN: i32 = -4094;

/// The code, its `error.errno`, its value in `os.constants.errno`, its message, and the errors of Windows that have it.
/// The messages are here because those of Windows are in the user's language.
#[rustfmt::skip]
const ERRORS: &[(&str, i32, i32, &str, &[u32])] = &[
    ("EACCES", -4092, 13, "permission denied", &[ERROR_CANT_ACCESS_FILE, ERROR_ELEVATION_REQUIRED, WSAEACCES]),
    ("EADDRINUSE", -4091, 100, "address already in use", &[WSAEADDRINUSE]),
    ("EADDRNOTAVAIL", -4090, 101, "address not available", &[WSAEADDRNOTAVAIL]),
    ("EAFNOSUPPORT", -4089, 102, "address family not supported", &[WSAEAFNOSUPPORT]),
    ("EBADF", -4083, 9, "bad file descriptor", &[ERROR_INVALID_HANDLE, ERROR_INVALID_FLAGS]),
    ("EBUSY", -4082, 16, "resource busy or locked", &[ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION, ERROR_PIPE_BUSY]),
    ("ECONNABORTED", -4079, 106, "connection aborted", &[ERROR_CONNECTION_ABORTED, WSAECONNABORTED]),
    ("ECONNREFUSED", -4078, 107, "connection refused", &[ERROR_CONNECTION_REFUSED, WSAECONNREFUSED]),
    ("ECONNRESET", -4077, 108, "connection reset by peer", &[ERROR_NETNAME_DELETED, WSAECONNRESET]),
    ("EEXIST", -4075, 17, "file already exists", &[ERROR_FILE_EXISTS, ERROR_ALREADY_EXISTS]),
    ("EFBIG", -4036, 27, "file too large", &[ERROR_FILE_TOO_LARGE]),
    ("EHOSTUNREACH", -4073, 110, "host is unreachable", &[ERROR_HOST_UNREACHABLE, WSAEHOSTUNREACH]),
    ("EINVAL", -4071, 22, "invalid argument",
        &[ERROR_INVALID_PARAMETER, ERROR_INVALID_DATA, ERROR_NOT_A_REPARSE_POINT, ERROR_NEGATIVE_SEEK]),
    ("EIO", -4070, 5, "i/o error", &[ERROR_IO_DEVICE, ERROR_CRC, ERROR_GEN_FAILURE, ERROR_DISK_CORRUPT, ERROR_OPEN_FAILED]),
    ("EISDIR", -4068, 21, "illegal operation on a directory", &[ERROR_INVALID_FUNCTION]),
    ("ELOOP", -4067, 114, "too many levels of symbolic links", &[ERROR_CANT_RESOLVE_FILENAME]),
    ("EMFILE", -4066, 24, "too many open files", &[ERROR_TOO_MANY_OPEN_FILES]),
    ("ENAMETOOLONG", -4064, 38, "name too long", &[ERROR_FILENAME_EXCED_RANGE]),
    ("ENETUNREACH", -4062, 118, "network is unreachable", &[ERROR_NETWORK_UNREACHABLE, WSAENETUNREACH]),
    ("ENOBUFS", -4060, 119, "no buffer space available", &[WSAENOBUFS]),
    ("ENOENT", -4058, 2, "no such file or directory",
        &[ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND, ERROR_INVALID_NAME, ERROR_INVALID_DRIVE, ERROR_BAD_PATHNAME,
          ERROR_BAD_NETPATH, ERROR_BAD_NET_NAME, ERROR_INVALID_REPARSE_DATA]),
    ("ENOMEM", -4057, 12, "not enough memory", &[ERROR_OUTOFMEMORY, ERROR_NOT_ENOUGH_MEMORY]),
    ("ENOSPC", -4055, 28, "no space left on device", &[ERROR_DISK_FULL, ERROR_HANDLE_DISK_FULL, ERROR_CANNOT_MAKE]),
    ("ENOSYS", -4054, 40, "function not implemented", &[ERROR_CALL_NOT_IMPLEMENTED]),
    ("ENOTCONN", -4053, 126, "socket is not connected", &[WSAENOTCONN]),
    ("ENOTDIR", -4052, 20, "not a directory", &[ERROR_DIRECTORY]),
    ("ENOTEMPTY", -4051, 41, "directory not empty", &[ERROR_DIR_NOT_EMPTY]),
    ("ENOTSUP", -4049, 129, "operation not supported", &[ERROR_NOT_SUPPORTED]),
    ("EPERM", -4048, 1, "operation not permitted", &[ERROR_ACCESS_DENIED, ERROR_PRIVILEGE_NOT_HELD]),
    ("EPIPE", -4047, 32, "broken pipe", &[ERROR_BROKEN_PIPE, ERROR_NO_DATA, ERROR_BAD_PIPE, ERROR_PIPE_NOT_CONNECTED]),
    ("EROFS", -4043, 30, "read-only file system", &[ERROR_WRITE_PROTECT]),
    ("ESRCH", -4040, 3, "no such process", &[ERROR_PROCESS_ABORTED]),
    ("ETIMEDOUT", -4039, 138, "connection timed out", &[ERROR_SEM_TIMEOUT, WSAETIMEDOUT]),
    ("EXDEV", -4037, 18, "cross-device link not permitted", &[ERROR_NOT_SAME_DEVICE]),
];

pub(crate) fn error_constants() -> BTreeMap<&'static str, i32> {
    ERRORS.iter().map(|&(code, _, constant, ..)| (code, constant)).collect()
}

/// `text` is the system's own description of the error.
pub(crate) fn errno(number: i32, text: String) -> Errno {
    match ERRORS.iter().find(|(.., errors)| errors.contains(&number.cast_unsigned())) {
        Some(&(code, errno, _, message, _)) => Errno { errno, code, message: message.to_owned() },
        None => Errno { errno: UNKNOWN, code: "UNKNOWN", message: text },
    }
}
