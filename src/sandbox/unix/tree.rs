//! qdsh's side of a launch: start a process tree, wait for it, end it.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStderr, ChildStdout};

use super::open_files;
use super::spare::IdleLauncher;
use crate::sandbox::Policy;
use crate::sandbox::confinement::Confinement;
use crate::sandbox::wire::{self, Report, Spec};

/// A command to start.
pub(crate) struct Launch {
    /// Looked up on the `PATH` of `env`.
    pub program: OsString,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    /// The whole environment: nothing is inherited.
    pub env: Vec<(OsString, OsString)>,
    /// `None` runs the command unconfined.
    pub policy: Option<Policy>,
    /// Whether stdin is a pipe rather than `/dev/null`.
    pub pipe_stdin: bool,
    /// The time between `SIGTERM` and `SIGKILL`.
    pub grace: Duration,
}

impl Launch {
    /// Starts the launcher. If the command itself cannot start, [`Tree::wait`] says why.
    pub(crate) fn spawn(self) -> io::Result<Tree> {
        let spec = Spec {
            program: self.program,
            args: self.args,
            cwd: self.cwd.into(),
            env: self.env,
            confinement: self.policy.as_ref().and_then(Confinement::of),
            grace: self.grace,
            lock: self.policy.and_then(|policy| policy.lock).map(|lock| lock.0.into()),
            open_files: open_files::users_limit(),
        };
        let (reader, writer) = self.pipe_stdin.then(io::pipe).transpose()?.unzip();
        let stdin = writer.map(|writer| pipe::Sender::from_owned_fd(writer.into())).transpose()?;
        let IdleLauncher { process: mut launcher, socket } = IdleLauncher::take()?;
        // The launcher reads all of this before anything else, so a full buffer soon drains.
        wire::send(&socket, &spec, reader.as_ref().map(AsFd::as_fd))?;
        socket.set_nonblocking(true)?;
        IdleLauncher::start_spare();
        let (stdout, stderr) = (launcher.stdout.take(), launcher.stderr.take());
        Ok(Tree { stdin, stdout, stderr, launcher, socket, report: Vec::new() })
    }
}

/// A running command and all its descendants. Dropping it ends them.
#[derive(Debug)]
pub(crate) struct Tree {
    pub stdin: Option<pipe::Sender>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    launcher: Child,
    socket: UnixStream,
    report: Vec<u8>,
}

impl Tree {
    /// The launcher at the root of the tree, until [`wait`](Self::wait) has returned.
    pub(crate) fn pid(&self) -> Option<u32> {
        self.launcher.id()
    }

    /// Blocks until the command has started, and gives its id. Fails as [`wait`](Self::wait) would.
    pub(crate) fn started(&mut self) -> io::Result<i32> {
        self.socket.set_nonblocking(false)?;
        let mut byte = [0];
        while !self.report.contains(&b'\n') && self.socket.read_exact(&mut byte).is_ok() {
            self.report.extend(byte);
        }
        self.socket.set_nonblocking(true)?;
        match self.reports().next() {
            Some(Report::Started { pid }) => Ok(pid),
            other => Err(failure(other, "before it started")),
        }
    }

    fn reports(&self) -> impl Iterator<Item = Report> {
        self.report.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    }

    /// Waits until the tree is gone. Cancel-safe, and repeatable.
    ///
    /// Fails if the command could not be started or confined, with `NotFound` for a missing program.
    pub(crate) async fn wait(&mut self) -> io::Result<Exit> {
        let status = self.launcher.wait().await?;
        // The launcher has exited, so all that it wrote is in the buffer, however this read ends.
        let _ = self.socket.read_to_end(&mut self.report);
        let last = self.reports().last();
        match last {
            // The launcher was killed before it could end the command.
            Some(Report::Started { pid }) => {
                // Kill the group only once, since its pid may be reused.
                self.report.clear();
                let _ = Pid::from_raw(pid).map(|leader| kill_process_group(leader, Signal::KILL));
                Err(failure(None, status))
            }
            Some(Report::Exited { wait_status }) => {
                let status = ExitStatus::from_raw(wait_status);
                Ok(Exit { code: status.code(), signal: status.signal() })
            }
            other => Err(failure(other, status)),
        }
    }

    /// Sends `SIGTERM`, and `SIGKILL` after the grace period.
    pub(crate) fn terminate(&mut self) {
        // This fails only when the launcher has already gone.
        let _ = self.socket.shutdown(Shutdown::Write);
    }
}

fn failure(report: Option<Report>, how: impl Display) -> io::Error {
    match report {
        Some(Report::Failed { program_missing: true, reason, .. }) => {
            io::Error::new(ErrorKind::NotFound, reason)
        }
        Some(Report::Failed { denied: true, reason, .. }) => {
            io::Error::new(ErrorKind::PermissionDenied, reason)
        }
        Some(Report::Failed { reason, .. }) => io::Error::other(reason),
        Some(Report::MachineLimit { errno }) => io::Error::from_raw_os_error(errno),
        _ => io::Error::other(format!("the command's launcher ended early ({how})")),
    }
}

/// How a command ended: with a code, or by a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exit {
    pub code: Option<i32>,
    pub signal: Option<i32>,
}
