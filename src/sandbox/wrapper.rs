//! A command prefix that runs a command in the sandbox, for plugins that start their own processes.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::time::Duration;

use super::confinement::Confinement;
use super::wire::Spec;
use super::{Policy, platform};

/// The first argument that makes this binary a wrapper.
pub(crate) const WRAPPER_ARG: &str = "--internal-confine";
/// The exit code and stderr prefix that distinguish the wrapper's own failure from the command's.
pub(crate) const WRAPPER_FAILURE: (u8, &str) = (125, "qdsh sandbox:");

/// What goes before a command to have it run under `policy`.
pub(crate) fn wrapper_argv(policy: &Policy) -> io::Result<[String; 3]> {
    platform::describe().map_err(io::Error::other)?;
    // Not `own_executable`: if a shell runs this command line, `/proc/self/exe` is the shell.
    let mut qdsh = std::env::current_exe()?.to_string_lossy().into_owned();
    // Once an upgrade has replaced the file, Linux gives a path that does not exist.
    if cfg!(target_os = "linux") && !std::fs::exists(&qdsh)? {
        qdsh = format!("/proc/{}/exe", std::process::id());
    }
    Ok([qdsh, WRAPPER_ARG.to_owned(), serde_json::to_string(policy)?])
}

/// Replaces this process with the confined command. Returns only on failure.
pub(crate) fn run_wrapper() -> ExitCode {
    let (Ok(error) | Err(error)) = exec(std::env::args_os().skip(2));
    let (status, prefix) = WRAPPER_FAILURE;
    eprintln!("{prefix} {error}");
    ExitCode::from(status)
}

fn exec(mut args: impl Iterator<Item = OsString>) -> io::Result<io::Error> {
    let (policy, program) = args.next().zip(args.next()).ok_or(io::ErrorKind::InvalidInput)?;
    let policy: Policy = serde_json::from_slice(policy.as_encoded_bytes())?;
    let confinement = Confinement::of(&policy).ok_or(io::ErrorKind::InvalidInput)?;
    let (cwd, env) = (std::env::current_dir()?.into(), std::env::vars_os().collect());
    let spec = Spec {
        program,
        args: args.collect(),
        cwd,
        env,
        confinement: None,
        grace: Duration::ZERO,
        lock: None,
        open_files: None,
    };
    let mut command = platform::confined_command(&spec, &confinement)?;
    let error = command.args(&spec.args).envs(policy.temp.map(|temp| ("TMPDIR", temp))).exec();
    Ok(io::Error::other(format!("cannot start {}: {error}", spec.program.display())))
}
