//! Systems without a sandbox: confined commands are refused, and a process tree is tracked only by its process group.

use std::io;
use std::process::Command;

use super::confinement::Confinement;
use super::wire::Spec;

const REASON: &str = "qdsh has a sandbox only on Linux, macOS and Windows";

pub(crate) fn describe() -> Result<String, String> {
    Err(REASON.to_owned())
}

pub(super) fn confined_command(_: &Spec, _: &Confinement) -> io::Result<Command> {
    Err(io::Error::other(format!("cannot confine the command: {REASON}")))
}

pub(crate) fn confine_self() -> io::Result<()> {
    Err(io::Error::other(REASON))
}

pub(super) fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub(super) fn kill_orphans() {}

pub(super) fn activity(_: rustix::process::Pid, _: &str) -> super::Activity {
    super::Activity::Unknown
}
