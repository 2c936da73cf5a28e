//! The system calls beneath Node's modules that differ between Unix and Windows.

#[cfg_attr(unix, path = "sockets/unix.rs")]
#[cfg_attr(windows, path = "sockets/windows.rs")]
pub(super) mod sockets;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

#[cfg_attr(unix, path = "unix_host.rs")]
#[cfg_attr(windows, path = "windows/host.rs")]
mod host;

pub(in crate::plugin) use host::replace_process;
pub(super) use host::{listen, load, reset_signal, standard_input, umask, usage, user};
use serde::{Serialize, Serializer};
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
    #[serde(serialize_with = "as_text")]
    ino: u64,
    size: u64,
    blocks: u64,
    atime_ms: f64,
    mtime_ms: f64,
    ctime_ms: f64,
    birthtime_ms: f64,
}

/// For a number that a JavaScript number may be too small for.
fn as_text<S: Serializer>(number: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

/// How busy the machine is. Memory is in bytes, and the uptime in seconds.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Load {
    total_memory: u64,
    free_memory: u64,
    averages: [f64; 3],
    uptime: u64,
}

/// What this process has used: CPU time in microseconds, and the peak of its resident memory in bytes.
#[derive(Serialize)]
pub(crate) struct Usage {
    user: u64,
    system: u64,
    rss: u64,
}

/// The result of `os.userInfo`.
#[derive(Serialize)]
pub(crate) struct User {
    uid: i64,
    gid: i64,
    username: String,
    homedir: String,
    shell: Option<String>,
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
