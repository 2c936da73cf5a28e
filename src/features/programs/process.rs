//! A running program that speaks in lines of JSON.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use scopeguard::ScopeGuard;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdout;
use tokio::time::{Instant, timeout, timeout_at};

use super::command::{Command, Start};
use crate::agent::{Agent, Host};
use crate::base::{Code, Failure, blocking};
use crate::sandbox::{Exit, Mode, Stdin, looks_denied};
use crate::services::shell::PipedChild;
use crate::services::subagents::ProgramReport;

pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Dropping it ends the program and its descendants.
pub(super) struct Process<'a> {
    command: &'a Command,
    mode: Mode,
    stdin: Option<Stdin>,
    stdout: BufReader<ChildStdout>,
    /// When it must be ready for the task. Unset once it is.
    ready_by: Option<Instant>,
    running: ScopeGuard<Running, fn(Running)>,
}

struct Running {
    child: PipedChild,
    /// The temporary folders that it may write.
    folders: Vec<TempDir>,
    host: Arc<Host>,
}

impl Running {
    fn clean_up(self) {
        let Self { mut child, folders, host } = self;
        host.spawn(async move {
            // Until it is gone, it could fill the folders again.
            let _ = child.stop().await;
            blocking::defer(move || drop(folders));
        });
    }
}

/// Any other child of the provider would fail to start too, so this stops a workflow run.
pub(super) fn cannot_start(command: &Command, cause: impl Display) -> Failure {
    Failure::new(Code::ProviderUnavailable, format!("the provider `{}` did not start: {cause}", command.name))
}

impl<'a> Process<'a> {
    pub(super) fn start(command: &'a Command, agent: &Agent, start: Start<'_>) -> Result<Self, Failure> {
        let (mode, failed) = (start.mode, |error: io::Error| cannot_start(command, error));
        let (launch, folders) = command.launch(agent, start).map_err(failed)?;
        let (child, stdin, stdout) =
            PipedChild::start(launch, PipedChild::TAIL_BYTES, |_| {}).map_err(failed)?;
        let running = Running { child, folders, host: agent.host().clone() };
        Ok(Self {
            command,
            mode,
            stdin: Some(stdin),
            stdout: BufReader::new(stdout),
            ready_by: Some(Instant::now() + command.startup_timeout),
            running: scopeguard::guard(running, Running::clean_up as fn(Running)),
        })
    }

    /// From here on it has no time limit, may be paying for requests, and fails only its own task.
    pub(super) fn note_ready(&mut self, report: &mut ProgramReport) {
        (self.ready_by, report.may_have_spent) = (None, true);
    }

    /// Shows the user why the program is taking long.
    pub(super) fn warn(&self, warning: impl Display) {
        let mut warning = format!("`{}`: {warning}", self.command.name);
        self.command.hide_keys(&mut warning);
        self.running.host.env.warnings.warn(warning);
    }

    pub(super) async fn send(&mut self, text: &str) -> Result<(), Failure> {
        let Some(stdin) = &mut self.stdin else { return Err(ended_early()) };
        let writing = async {
            stdin.write_all(text.as_bytes()).await?;
            stdin.flush().await
        };
        until(self.ready_by, writing).await
    }

    pub(super) fn close_input(&mut self) {
        self.stdin = None;
    }

    /// The next JSON object, or `None` at the end of the output. Other lines, such as a banner, join the tail.
    pub(super) async fn receive(&mut self) -> Result<Option<Value>, Failure> {
        loop {
            let (mut line, mut bounded) = (Vec::new(), (&mut self.stdout).take(MAX_MESSAGE_BYTES as u64));
            match until(self.ready_by, bounded.read_until(b'\n', &mut line)).await? {
                0 => return Ok(None),
                MAX_MESSAGE_BYTES => return Err(too_long()),
                _ => {}
            }
            match serde_json::from_slice(&line) {
                Ok(message @ Value::Object(_)) => return Ok(Some(message)),
                _ => self.running.child.keep(&line),
            }
        }
    }

    /// Waits until the program is gone, and adds to a failure what its exit and its stderr tell.
    pub(super) async fn end(
        mut self,
        result: Result<(), Failure>,
        report: &mut ProgramReport,
    ) -> Result<(), Failure> {
        let exit = self.exit().await;
        self.command.hide_keys(&mut report.last_message);
        let Err(mut failure) = result else { return Ok(()) };
        match exit {
            Err(error) if self.ready_by.is_some() && error.kind() == ErrorKind::NotFound => {
                let cause =
                    format!("{error}; install it, or give its path as `command` in the provider's row");
                return Err(cannot_start(self.command, cause));
            }
            Err(error) => failure.message = error.to_string(),
            Ok(Exit { code, signal }) if failure.code == Code::StreamClosed => {
                failure.message.extend(code.map(|code| format!(" (exit code {code})")));
                failure.message.extend(signal.map(|signal| format!(" (signal {signal})")));
            }
            Ok(_) => {}
        }
        if self.ready_by.is_some() || failure.code == Code::StreamClosed {
            self.add_tail(&mut failure.message).await;
        }
        self.command.hide_keys(&mut failure.message);
        let is_failed_start = self.ready_by.is_some() && !failure.is_account_error();
        Err(if is_failed_start { cannot_start(self.command, failure) } else { failure })
    }

    async fn exit(&mut self) -> io::Result<Exit> {
        self.stdin = None;
        // The output ends when the tree does. Reading it keeps a full pipe from holding the program up.
        let _ =
            timeout(self.command.exit_grace, tokio::io::copy(&mut self.stdout, &mut tokio::io::sink())).await;
        self.running.child.stop().await
    }

    async fn add_tail(&mut self, message: &mut String) {
        message.extend(self.running.child.tail().await.map(|tail| format!("; its output ends:{tail}")));
        if self.mode < Mode::DangerFullAccess && looks_denied(message) {
            message.push_str(&format!(
                "\nIt runs in the sandbox, in {} mode. If it needs a folder of its own, list that under `writable` in the provider's row.",
                self.mode
            ));
        }
    }
}

pub(super) fn ended_early() -> Failure {
    Failure::new(Code::StreamClosed, "it ended before it had answered")
}

pub(super) fn too_long() -> Failure {
    Failure::new(Code::InvalidResponse, format!("it sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20))
}

/// An error on a pipe means that the program has gone, and its exit tells why.
async fn until<T>(
    deadline: Option<Instant>,
    work: impl Future<Output = io::Result<T>>,
) -> Result<T, Failure> {
    let result = match deadline {
        Some(deadline) => timeout_at(deadline, work)
            .await
            .map_err(|_| Failure::new(Code::Timeout, "it was not ready within its `startupTimeoutMs`"))?,
        None => work.await,
    };
    result.map_err(|_| ended_early())
}
