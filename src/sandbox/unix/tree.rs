//! qdsh's side of a launch: start a process tree, wait for it, end it.

use std::ffi::OsString;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStderr, ChildStdout};

use super::wire::{self, Spec};
use super::{open_files, own_command};
use crate::sandbox::confinement::Confinement;
use crate::sandbox::report::{Report, Reports, failure};
use crate::sandbox::{Exit, LAUNCHER_ARG, Launch, require, spare};

/// The pipe to a command's stdin.
pub(crate) type Stdin = pipe::Sender;

/// A launcher that waits for its command. It exits if its socket closes first.
pub(in crate::sandbox) struct IdleLauncher {
    pub process: Child,
    socket: UnixStream,
}

impl IdleLauncher {
    pub fn start() -> io::Result<Self> {
        let (socket, launcher_end) = UnixStream::pair()?;
        if cfg!(target_os = "macos") {
            // The usual 8 KB hold no environment, so qdsh would have to wait until the launcher has loaded.
            let _ = rustix::net::sockopt::set_socket_send_buffer_size(&socket, 128 << 10);
        }
        let process = own_command(LAUNCHER_ARG)?
            .arg0("qdsh")
            .stdin(OwnedFd::from(launcher_end))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Self { process, socket })
    }
}

impl Launch {
    /// Starts the launcher. If the command itself cannot start, [`Tree::wait`] says why.
    pub(crate) fn spawn(self) -> io::Result<Tree> {
        self.spawn_with_stop_delay(Duration::ZERO)
    }

    /// For a command that must not be cut off. When it is to end, or qdsh dies, it first gets `delay` to finish.
    pub(crate) fn spawn_with_stop_delay(self, delay: Duration) -> io::Result<Tree> {
        let (reader, writer) = self.pipe_stdin.then(io::pipe).transpose()?.unzip();
        let stdin = writer.map(|writer| pipe::Sender::from_owned_fd(writer.into())).transpose()?;
        Ok(Tree { stdin, ..self.start(reader.as_ref().map(AsFd::as_fd), None, delay)? })
    }

    /// `terminal` is the path of `stdin`, if that is a pseudo-terminal.
    pub(super) fn start(
        self,
        stdin: Option<BorrowedFd<'_>>,
        terminal: Option<OsString>,
        delay: Duration,
    ) -> io::Result<Tree> {
        self.policy.as_ref().map_or(Ok(()), |policy| require(policy.mode))?;
        let spec = Spec {
            program: self.program,
            args: self.args,
            cwd: self.cwd.into(),
            env: self.env,
            confinement: self.policy.as_ref().and_then(Confinement::of),
            delay,
            grace: self.grace,
            lock: self.policy.and_then(|policy| policy.lock).map(|lock| lock.0.into()),
            open_files: open_files::users_limit(),
            terminal,
        };
        let IdleLauncher { process: mut launcher, socket } = spare::take()?;
        // The launcher reads all of this before anything else, so a full buffer soon drains.
        wire::send(&socket, &spec, stdin)?;
        socket.set_nonblocking(true)?;
        spare::replace();
        let (stdout, stderr) = (launcher.stdout.take(), launcher.stderr.take());
        Ok(Tree {
            stdin: None,
            stdout,
            stderr,
            launcher,
            socket: Socket(socket),
            reports: Reports::default(),
        })
    }

    /// The same as [`spawn`](Self::spawn), since Unix has no command line to quote arguments for.
    pub(crate) fn spawn_verbatim(self) -> io::Result<Tree> {
        self.spawn()
    }
}

/// A running command and all its descendants. Dropping it ends them.
#[derive(Debug)]
pub(crate) struct Tree {
    pub stdin: Option<Stdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    launcher: Child,
    socket: Socket,
    reports: Reports,
}

impl Tree {
    /// The launcher at the root of the tree, until [`wait`](Self::wait) has returned.
    pub(crate) fn pid(&self) -> Option<u32> {
        self.launcher.id()
    }

    /// Blocks until the command has started, and gives its id. Fails as [`wait`](Self::wait) would.
    pub(crate) fn started(&mut self) -> io::Result<i32> {
        self.socket.0.set_nonblocking(false)?;
        let started = self.reports.started(&self.socket.0);
        self.socket.0.set_nonblocking(true)?;
        started
    }

    /// Waits until the tree is gone. Cancel-safe, and repeatable.
    ///
    /// Fails if the command could not be started or confined, with `NotFound` for a missing program.
    pub(crate) async fn wait(&mut self) -> io::Result<Exit> {
        let status = self.launcher.wait().await?;
        match self.reports.last(&self.socket.0) {
            // The launcher was killed before it could end the command.
            Some(Report::Started { pid }) => {
                // Kill the group only once, since its pid may be reused.
                self.reports = Reports::default();
                let _ = Pid::from_raw(pid).map(|leader| kill_process_group(leader, Signal::KILL));
                Err(failure(None, status))
            }
            Some(Report::Exited(exit)) => Ok(exit),
            other => Err(failure(other, status)),
        }
    }

    /// Sends `SIGTERM`, or `SIGHUP` on a terminal, and `SIGKILL` after the grace period.
    pub(crate) fn terminate(&mut self) {
        self.socket.hang_up();
    }
}

/// qdsh's end of a launcher's socket.
#[derive(Debug)]
struct Socket(UnixStream);

impl Socket {
    fn hang_up(&self) {
        // This fails only when the launcher has already gone.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

impl Drop for Socket {
    /// Closing is not enough on macOS, where a process that another thread started may have inherited a copy.
    fn drop(&mut self) {
        self.hang_up();
    }
}
