//! macOS: Seatbelt confines commands, and a process tree is tracked only by its process group.

use std::ffi::{c_char, c_int};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::ptr;

use super::confinement::Confinement;
use super::seatbelt;
use super::wire::Spec;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
}

/// A description of the sandbox back end, or why there is none.
pub(crate) fn describe() -> Result<String, String> {
    if Path::new(SANDBOX_EXEC).exists() {
        Ok("Seatbelt (untested)".to_owned())
    } else {
        Err(format!("{SANDBOX_EXEC} is missing"))
    }
}

pub(super) fn confined_command(spec: &Spec, confinement: &Confinement) -> io::Result<Command> {
    describe().map_err(|reason| io::Error::other(format!("cannot confine the command: {reason}")))?;
    // `sandbox-exec` would report a missing program as an ordinary exit status.
    let path = spec.env.iter().find_map(|(name, value)| (name == "PATH").then_some(value));
    let program = which::which_in(&spec.program, path, &spec.cwd).map_err(|error| {
        io::Error::new(ErrorKind::NotFound, format!("cannot start {}: {error}", spec.program.display()))
    })?;
    let mut command = Command::new(SANDBOX_EXEC);
    command.args(seatbelt::arguments(confinement)).arg(program);
    Ok(command)
}

/// Leaves this process only memory, threads, the clock and the descriptors that it has open.
pub(crate) fn confine_self() -> io::Result<()> {
    let profile = c"(version 1) (deny default) (allow sysctl-read) (allow signal (target self))";
    let mut error = ptr::null_mut();
    // SAFETY: the profile is a C string, and `error` is a valid place for a pointer.
    match unsafe { sandbox_init(profile.as_ptr(), 0, &mut error) } {
        0 => Ok(()),
        _ => Err(io::Error::other("Seatbelt refused the worker's profile")),
    }
}

/// macOS has no subreaper: orphans go to `launchd`.
pub(super) fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub(super) fn kill_orphans() {}
