//! Signals, processes and file modes on Linux and macOS.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
pub use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Child;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process, test_kill_process};

use crate::support::wait_until;

/// The tool that qdsh offers for commands.
pub const SHELL: &str = "bash";
/// How a user ends a server.
pub const END: Signal = Signal::TERM;

/// What programs need of the environment, for a world in `root`.
pub fn variables(root: &Path) -> Vec<(&'static str, OsString)> {
    vec![("PATH", std::env::var_os("PATH").unwrap()), ("HOME", root.join("home").into())]
}

pub fn send(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// A zombie counts as gone: a container's first process may never reap it.
pub fn is_gone(pid: i32) -> bool {
    test_kill_process(Pid::from_raw(pid).unwrap()).is_err()
        || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "))
}

/// A process that is being started shares its parent's open files, so their locks can outlast a parent that is killed.
#[track_caller]
pub fn wait_unlocked(path: impl AsRef<Path>) {
    let file = File::open(path).unwrap();
    wait_until("the file is unlocked", || file.try_lock_shared().is_ok());
    file.unlock().unwrap();
}

/// A file cannot be run while it is open for writing, as it may be in a process that another test is starting.
pub fn write_program(path: &Path, content: &[u8]) {
    let mut file = File::create(path).unwrap();
    file.lock().unwrap();
    file.write_all(content).unwrap();
    drop(file);
    wait_unlocked(path);
}

pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

pub fn mode(path: impl AsRef<Path>) -> u32 {
    path.as_ref().metadata().unwrap().permissions().mode() & 0o777
}
