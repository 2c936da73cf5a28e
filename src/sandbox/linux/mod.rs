//! Linux: Landlock restricts files, seccomp blocks what Landlock cannot, and a subreaper finds every descendant.

mod activity;
mod files;
mod orphans;
mod syscalls;

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

pub(super) use activity::activity;
pub(super) use orphans::{adopt_orphans, kill_orphans};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use super::confinement::Confinement;
use super::wire::Spec;

/// A description of the sandbox back end and its limitations, or why there is none.
pub(crate) fn describe() -> Result<String, String> {
    let abi = files::abi()?;
    let limits = match abi {
        1 => "; truncate(2) and moves between directories are refused everywhere",
        2 => "; truncate(2) is refused everywhere",
        _ => "",
    };
    Ok(format!("Landlock ABI {abi} with seccomp{limits}"))
}

/// A command that confines itself just before `exec`. The rules are built here, where an error
/// can still carry a message.
pub(super) fn confined_command(spec: &Spec, confinement: &Confinement) -> io::Result<Command> {
    let refuse = |reason: String| io::Error::other(format!("cannot confine the command: {reason}"));
    let abi = files::abi().map_err(refuse)?;
    let ruleset = files::for_command(confinement, spec.terminal.as_deref())
        .map_err(|error| refuse(error.to_string()))?;
    let filters = syscalls::for_command(confinement.read_only, abi >= files::TRUNCATE_ABI)
        .map_err(|error| refuse(error.to_string()))?;
    let confine = move || {
        close_inherited_on_exec()?;
        drop_privileges()?;
        files::enforce(ruleset.try_clone()?)?;
        filters.iter().try_for_each(syscalls::enforce)
    };
    let mut command = Command::new(&spec.program);
    // SAFETY: the launcher has one thread when it forks, so the child inherits no held lock.
    unsafe { command.pre_exec(confine) };
    Ok(command)
}

/// Leaves this process only memory, threads, the clock and the descriptors that it has open.
pub(crate) fn confine_self() -> io::Result<()> {
    drop_privileges()?;
    // The seccomp filter is enough by itself; Landlock is defence in depth.
    if files::abi().is_ok() {
        files::enforce(files::nothing().map_err(io::Error::other)?)?;
    }
    syscalls::enforce(&syscalls::for_worker().map_err(io::Error::other)?)
}

/// With `no_new_privs`, not even root gets its capabilities back at `exec`.
fn drop_privileges() -> io::Result<()> {
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    Ok(set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?)
}

/// Landlock checks a file when it is opened, so a descriptor that qdsh inherited would get past it.
fn close_inherited_on_exec() -> io::Result<()> {
    let first = libc::STDERR_FILENO + 1;
    // SAFETY: with this flag the call only marks descriptors, and closes none that is in use.
    match unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
