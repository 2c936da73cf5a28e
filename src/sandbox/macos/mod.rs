//! macOS: Seatbelt confines commands, and a process tree is tracked only by its process group.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr;

use super::confinement::Confinement;
use super::seatbelt::{self, UserFolders};
use super::wire::Spec;
use crate::base::os;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
}

/// A description of the sandbox back end, or why there is none.
pub(crate) fn describe() -> Result<String, String> {
    if Path::new(SANDBOX_EXEC).exists() {
        Ok("Seatbelt".to_owned())
    } else {
        Err(format!("{SANDBOX_EXEC} is missing"))
    }
}

pub(super) fn confined_command(spec: &Spec, confinement: &Confinement) -> io::Result<Command> {
    describe().map_err(|reason| io::Error::other(format!("cannot confine the command: {reason}")))?;
    // `sandbox-exec` would report a missing program as an ordinary exit status.
    let program = super::find_program(&spec.program, &spec.env, spec.cwd.as_ref())?;
    let mut command = Command::new(SANDBOX_EXEC);
    let user = UserFolders {
        temp: user_folder(libc::_CS_DARWIN_USER_TEMP_DIR),
        cache: user_folder(libc::_CS_DARWIN_USER_CACHE_DIR),
    };
    let mut confinement = confinement.clone();
    confinement.writable.extend(spec.terminal.clone());
    command.args(seatbelt::arguments(&confinement, &user)).arg(program);
    Ok(command)
}

/// `None` if the system cannot provide the folder, in which case the command will not find it either.
fn user_folder(name: c_int) -> Option<PathBuf> {
    let mut buffer = [0_u8; libc::PATH_MAX as usize];
    // SAFETY: the call writes no more than the length that it is given.
    let needed = unsafe { libc::confstr(name, buffer.as_mut_ptr().cast(), buffer.len()) };
    let path = CStr::from_bytes_with_nul(buffer.get(..needed)?).ok()?;
    os::canonicalize(OsStr::from_bytes(path.to_bytes())).ok()
}

/// Leaves this process only memory, threads, the clock and the descriptors that it has open.
pub(crate) fn confine_self() -> io::Result<()> {
    let profile = c"(version 1) (deny default) (allow sysctl-read) (allow signal (target self))";
    let mut error = ptr::null_mut();
    // SAFETY: the profile is a C string, and `error` is a valid place for a pointer.
    match unsafe { sandbox_init(profile.as_ptr(), 0, &mut error) } {
        0 => Ok(()),
        _ if error.is_null() => Err(io::Error::other("Seatbelt refused the worker's profile")),
        // SAFETY: the error is a C string. The worker exits next, so it is not freed.
        _ => Err(io::Error::other(unsafe { CStr::from_ptr(error) }.to_string_lossy().into_owned())),
    }
}

/// macOS has no subreaper: orphans go to `launchd`.
pub(super) fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub(super) fn kill_orphans() {}

pub(super) fn activity(_: rustix::process::Pid, _: &str) -> super::Activity {
    super::Activity::Unknown
}
