//! A command prefix that runs a command in the sandbox. Plugins that start their own processes use it, and so does
//! every confined command on Windows.

use std::ffi::OsStr;
use std::io;
use std::process::ExitCode;

use super::system::confine;
use super::{Mode, Policy, platform, require};
use crate::base::os::{SYSTEM, System};

/// The first argument that makes this binary a wrapper.
pub(crate) const WRAPPER_ARG: &str = "--internal-confine";
/// The exit code and stderr prefix that distinguish the wrapper's own failure from the command's.
pub(crate) const WRAPPER_FAILURE: (u8, &str) = (125, "qdsh sandbox:");

/// What goes before a command to have it run under `policy`.
pub(crate) fn wrapper_argv(policy: &Policy) -> io::Result<[String; 3]> {
    require(policy.mode)?;
    unproved_argv(policy)
}

/// The same, for the proof itself.
pub(super) fn unproved_argv(policy: &Policy) -> io::Result<[String; 3]> {
    platform::describe().map_err(io::Error::other)?;
    // Not `own_executable`: if a shell runs this command line, `/proc/self/exe` is the shell.
    let mut qdsh = std::env::current_exe()?.to_string_lossy().into_owned();
    // Once an upgrade has replaced the file, Linux gives a path that does not exist.
    if SYSTEM == System::Linux && !std::fs::exists(&qdsh)? {
        qdsh = format!("/proc/{}/exe", std::process::id());
    }
    Ok([qdsh, WRAPPER_ARG.to_owned(), serde_json::to_string(policy)?])
}

/// Runs the confined command, and ends as it does. Returns only on failure.
pub(crate) fn run_wrapper() -> ExitCode {
    let mut args = std::env::args_os().skip(2);
    let request = args.next().unwrap_or_default();
    let Err(error) = confine::run(&request, &args.collect::<Vec<_>>());
    let (status, prefix) = WRAPPER_FAILURE;
    eprintln!("{prefix} {error}");
    ExitCode::from(status)
}

impl Policy {
    /// The confining policy that a wrapper was given.
    pub(super) fn from_argument(argument: &OsStr) -> io::Result<Self> {
        let policy: Self = serde_json::from_slice(argument.as_encoded_bytes())?;
        if policy.mode == Mode::DangerFullAccess {
            Err(io::ErrorKind::InvalidInput.into())
        } else {
            Ok(policy)
        }
    }
}
