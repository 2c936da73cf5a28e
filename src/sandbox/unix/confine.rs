//! The wrapper on Unix, where a process can confine itself and then become the command.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use crate::sandbox::confinement::Confinement;
use crate::sandbox::wire::Spec;
use crate::sandbox::{Policy, platform};

/// Keeps the user's Ctrl-C from the process.
pub(crate) fn detach(command: &mut Command) {
    command.process_group(0);
}

/// Replaces this process with the command, under the policy in `request`.
pub(crate) fn run(request: &OsStr, command: &[OsString]) -> io::Result<Infallible> {
    // Seatbelt checks a file when it is opened, so an inherited descriptor would get past it.
    #[cfg(target_os = "macos")]
    super::macos::close_inherited();
    let policy = Policy::from_argument(request)?;
    let confinement = Confinement::of(&policy).ok_or(io::ErrorKind::InvalidInput)?;
    let (program, args) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let spec = Spec {
        program: program.clone(),
        args: args.to_vec(),
        cwd: std::env::current_dir()?.into(),
        env: std::env::vars_os().collect(),
        confinement: None,
        delay: Duration::ZERO,
        grace: Duration::ZERO,
        lock: None,
        open_files: None,
        terminal: None,
    };
    let mut command = platform::confined_command(&spec, &confinement)?;
    let error = command.args(args).envs(policy.temp.map(|temp| ("TMPDIR", temp))).exec();
    Err(io::Error::other(format!("cannot start {}: {error}", program.display())))
}
