//! The system calls beneath Node's modules that differ between Unix and Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use serde::Serialize;
pub(super) use system::*;

/// The fields of `fs.Stats`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stats {
    dev: u64,
    mode: u32,
    nlink: u64,
    uid: u32,
    gid: u32,
    rdev: u64,
    blksize: u64,
    ino: u64,
    size: u64,
    blocks: u64,
    atime_ms: f64,
    mtime_ms: f64,
    ctime_ms: f64,
    birthtime_ms: f64,
}

/// What `uname` says.
pub(crate) struct SystemNames {
    pub system: String,
    pub hostname: String,
    pub release: String,
    pub version: String,
    pub machine: String,
}

/// A system error as Node reports it.
#[derive(Serialize)]
pub(crate) struct Errno {
    /// Negative, as in `error.errno`.
    pub errno: i32,
    pub code: &'static str,
    pub message: String,
}

/// Milliseconds since 1970, or 0 for a time that the file system does not keep.
fn millis(time: std::io::Result<std::time::SystemTime>) -> f64 {
    match time.map(|time| time.duration_since(std::time::UNIX_EPOCH)) {
        Ok(Ok(after)) => after.as_secs_f64() * 1e3,
        Ok(Err(before)) => before.duration().as_secs_f64() * -1e3,
        Err(_) => 0.0,
    }
}
