//! qdsh's side of a launch: start a process tree, wait for it, end it.

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::OwnedHandle;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use super::command::Spec;
use super::launcher::Request;
use super::pipe::pipe;
use super::{handles, own_command};
use crate::sandbox::report::{Report, Reports, failure};
use crate::sandbox::{Exit, LAUNCHER_ARG, Launch, PtySize, spare};

/// The pipe to a command's stdin.
pub(crate) type Stdin = ChildStdin;

/// A launcher that waits for its command. It exits if its stdin closes first.
pub(in crate::sandbox) struct IdleLauncher {
    pub process: Child,
    control: File,
}

impl IdleLauncher {
    pub fn start() -> io::Result<Self> {
        let (launcher_end, control) = pipe()?;
        let process = own_command(LAUNCHER_ARG)?
            // The whole tree shares this hidden console, so no window opens, and the user's Ctrl-C stays with qdsh.
            .creation_flags(CREATE_NO_WINDOW)
            .stdin(launcher_end)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Self { process, control })
    }
}

impl Launch {
    /// Starts the launcher. If the command itself cannot start, [`Tree::wait`] says why.
    pub(crate) fn spawn(self) -> io::Result<Tree> {
        self.spawn_with_stop_delay(Duration::ZERO)
    }

    /// For a command that must not be cut off. When it is to end, or qdsh dies, it first gets `delay` to finish.
    pub(crate) fn spawn_with_stop_delay(self, delay: Duration) -> io::Result<Tree> {
        let pipe_stdin = self.pipe_stdin;
        let mut spec = Spec::new(self, false)?;
        spec.delay = delay;
        Tree::start(spec, pipe_stdin, None)
    }

    /// Joins the arguments by spaces and quotes nothing, for a program with rules of its own, such as cmd.exe.
    pub(crate) fn spawn_verbatim(self) -> io::Result<Tree> {
        let pipe_stdin = self.pipe_stdin;
        Tree::start(Spec::new(self, true)?, pipe_stdin, None)
    }
}

/// A running command and all its descendants. Dropping it ends them.
#[derive(Debug)]
pub(crate) struct Tree {
    pub stdin: Option<Stdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    launcher: Child,
    /// The launcher's stdin.
    control: Option<File>,
    report_pipe: File,
    reports: Reports,
}

impl Tree {
    pub(super) fn start(spec: Spec, pipe_stdin: bool, console: Option<PtySize>) -> io::Result<Self> {
        let (stdin_reader, stdin) = pipe_stdin.then(pipe).transpose()?.unzip();
        let stdin = stdin.map(|writer| Stdin::from_std(OwnedHandle::from(writer).into())).transpose()?;
        let (report_pipe, report_writer) = pipe()?;
        let IdleLauncher { process: mut launcher, mut control } = spare::take()?;
        let process = launcher.raw_handle().ok_or_else(|| failure(None, "before it had a command"))?;
        let request = Request {
            spec,
            console,
            stdin: stdin_reader.map(|reader| handles::give(reader, process)).transpose()?,
            reports: handles::give(report_writer, process)?,
        };
        // The launcher reads all of this before anything else, so a full buffer soon drains.
        control.write_all((serde_json::to_string(&request)? + "\n").as_bytes())?;
        spare::replace();
        let (stdout, stderr, control) = (launcher.stdout.take(), launcher.stderr.take(), Some(control));
        Ok(Self { stdin, stdout, stderr, launcher, control, report_pipe, reports: Reports::default() })
    }

    /// The launcher at the root of the tree, until [`wait`](Self::wait) has returned.
    pub(crate) fn pid(&self) -> Option<u32> {
        self.launcher.id()
    }

    /// Blocks until the command has started, and gives its id. Fails as [`wait`](Self::wait) would.
    pub(crate) fn started(&mut self) -> io::Result<i32> {
        self.reports.started(&self.report_pipe)
    }

    /// Waits until the tree is gone. Cancel-safe, and repeatable.
    ///
    /// Fails if the command could not be started, with `NotFound` for a missing program.
    pub(crate) async fn wait(&mut self) -> io::Result<Exit> {
        let status = self.launcher.wait().await?;
        match self.reports.last(&self.report_pipe) {
            Some(Report::Exited(exit)) => Ok(exit),
            other => Err(failure(other, status)),
        }
    }

    /// Kills the tree at once.
    pub(crate) fn terminate(&mut self) {
        self.control = None;
    }
}
