//! Linux and macOS, where Node's calls and numbers are the system's own.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};

pub(crate) use libc::{EACCES, EBADF, EFBIG, EINVAL, EIO, EISDIR, ENOBUFS, ENOENT, ENOMEM, EPIPE, ETIMEDOUT};
use rustix::fs::{Access, AtFlags, CWD, Mode, OFlags, Timespec, Timestamps};

use super::{Errno, Stats, SystemNames, millis};

/// Pairs the names of C constants with their values.
macro_rules! constants {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

const ERRORS: &[(&str, i32)] = constants! {
    E2BIG EACCES EAGAIN EBADF EBUSY EDQUOT EEXIST EFBIG EINTR EINVAL EIO EISDIR ELOOP EMFILE EMLINK
    ENAMETOOLONG ENFILE ENOBUFS ENODEV ENOENT ENOEXEC ENOMEM ENOSPC ENOSYS ENOTDIR ENOTEMPTY ENOTSUP ENXIO EPERM
    EPIPE EROFS ESPIPE ESRCH ETIMEDOUT ETXTBSY EXDEV ECONNREFUSED ECONNRESET EHOSTUNREACH ENETUNREACH
    EADDRINUSE EADDRNOTAVAIL EAFNOSUPPORT ECONNABORTED ENOTCONN ENOTSOCK
};

pub(crate) const SIGNALS: &[(&str, i32)] = constants! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE
    SIGALRM SIGTERM SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGWINCH SIGSYS
};

pub(crate) const OPEN_FLAGS: &[(&str, i32)] = constants! {
    O_RDONLY O_WRONLY O_RDWR O_CREAT O_EXCL O_NOCTTY O_TRUNC O_APPEND O_DIRECTORY O_NOFOLLOW O_SYNC
    O_DSYNC O_NONBLOCK
};

pub(crate) fn error_constants() -> BTreeMap<&'static str, i32> {
    ERRORS.iter().copied().collect()
}

/// `text` is the system's own description of the error.
pub(crate) fn errno(number: i32, text: String) -> Errno {
    let code = ERRORS.iter().find(|(_, known)| *known == number).map_or("UNKNOWN", |(code, _)| code);
    let message = match number {
        libc::EEXIST => "file already exists".to_owned(),
        EISDIR => "illegal operation on a directory".to_owned(),
        _ => text,
    };
    Errno { errno: -number, code, message }
}

pub(crate) fn system_names() -> SystemNames {
    let names = rustix::system::uname();
    let text = |name: &CStr| name.to_string_lossy().into_owned();
    SystemNames {
        system: text(names.sysname()),
        hostname: text(names.nodename()),
        release: text(names.release()),
        version: text(names.version()),
        machine: text(names.machine()),
    }
}

pub(crate) fn parent_id() -> u32 {
    std::os::unix::process::parent_id()
}

pub(crate) fn user_and_group() -> Option<(u32, u32)> {
    Some((rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw()))
}

pub(crate) fn kill(pid: i32, signal: i32) -> io::Result<()> {
    // SAFETY: `kill` takes two integers and touches no memory.
    if unsafe { libc::kill(pid, signal) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub(crate) fn open(path: &str, flags: u32, mode: u16) -> io::Result<File> {
    let flags = OFlags::from_bits_retain(flags) | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::from_bits_truncate(mode as _))?.into())
}

pub(crate) fn descriptor(file: &File) -> i32 {
    file.as_raw_fd()
}

pub(crate) fn read_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<usize> {
    file.read_at(bytes, position)
}

pub(crate) fn write_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    file.write_all_at(bytes, position)
}

pub(crate) fn access(path: &str, mode: u8) -> io::Result<()> {
    Ok(rustix::fs::access(path, Access::from_bits_truncate(mode.into()))?)
}

pub(crate) fn chmod(path: &str, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub(crate) fn fchmod(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

/// `None` leaves the user or the group as it is.
pub(crate) fn chown(path: &str, user: Option<u32>, group: Option<u32>, follow: bool) -> io::Result<()> {
    match follow {
        true => std::os::unix::fs::chown(path, user, group),
        false => std::os::unix::fs::lchown(path, user, group),
    }
}

pub(crate) fn fchown(file: &File, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
    std::os::unix::fs::fchown(file, user, group)
}

pub(crate) fn mkdir(path: &str, mode: u32) -> io::Result<()> {
    fs::DirBuilder::new().mode(mode).create(path)
}

pub(crate) fn unlink(path: &str) -> io::Result<()> {
    fs::remove_file(path)
}

/// Only Windows has kinds of link.
pub(crate) fn symlink(target: &str, path: &str, _kind: Option<&str>) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// The times are in seconds.
pub(crate) fn utime(path: &str, accessed: f64, modified: f64) -> io::Result<()> {
    let time = |at: f64| Timespec { tv_sec: at.floor() as _, tv_nsec: (at.rem_euclid(1.0) * 1e9) as _ };
    let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?)
}

pub(crate) fn stat(path: &str) -> io::Result<Stats> {
    fs::metadata(path).map(stats)
}

pub(crate) fn lstat(path: &str) -> io::Result<Stats> {
    fs::symlink_metadata(path).map(stats)
}

pub(crate) fn fstat(file: &File) -> io::Result<Stats> {
    file.metadata().map(stats)
}

fn stats(file: Metadata) -> Stats {
    let time = |seconds: i64, nanos: i64| seconds as f64 * 1e3 + nanos as f64 / 1e6;
    Stats {
        dev: file.dev(),
        mode: file.mode(),
        nlink: file.nlink(),
        uid: file.uid(),
        gid: file.gid(),
        rdev: file.rdev(),
        blksize: file.blksize(),
        ino: file.ino(),
        size: file.size(),
        blocks: file.blocks(),
        atime_ms: time(file.atime(), file.atime_nsec()),
        mtime_ms: time(file.mtime(), file.mtime_nsec()),
        ctime_ms: time(file.ctime(), file.ctime_nsec()),
        birthtime_ms: millis(file.created()),
    }
}
