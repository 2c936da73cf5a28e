//! qdsh's own process: its runtime, its signals, and the children that it starts without a launcher.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use futures_util::future::select_all;
use tokio::process::{Child, Command};
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::open_files;
use crate::sandbox::own_executable;

/// A single-threaded runtime, in a process that is ready to run many commands at once.
pub(crate) fn new_runtime() -> io::Result<Runtime> {
    open_files::raise_limit();
    Builder::new_current_thread().enable_all().build()
}

/// The signals that ask qdsh to end.
pub(crate) struct Interrupts(Vec<Signal>);

impl Interrupts {
    pub(crate) fn listen() -> io::Result<Self> {
        // With SIGXFSZ handled, a write past `ulimit -f` returns an error instead of killing the process.
        drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
        kinds.into_iter().map(signal).collect::<io::Result<_>>().map(Self)
    }

    pub(crate) async fn next(&mut self) {
        select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}

/// This binary in `role`, with no environment. A signal to qdsh's group, such as Ctrl-C, does not reach it.
pub(crate) fn own_command(role: &str) -> io::Result<Command> {
    let mut command = Command::new(own_executable()?);
    command.arg(role).env_clear().process_group(0);
    Ok(command)
}

/// Unix has no portable way to tie a child to its parent. The child ends on its closed pipes, or with the terminal.
pub(crate) fn end_with_qdsh(_: &Child) -> io::Result<()> {
    Ok(())
}

/// The file that a command with this environment and folder would run as `name`.
pub(crate) fn find_program(name: &OsStr, env: &[(OsString, OsString)], cwd: &Path) -> io::Result<PathBuf> {
    let path = env.iter().rev().find_map(|(variable, value)| (variable == "PATH").then_some(value));
    which::which_in(name, path, cwd).map_err(|error| {
        io::Error::new(ErrorKind::NotFound, format!("cannot start {}: {error}", name.display()))
    })
}
