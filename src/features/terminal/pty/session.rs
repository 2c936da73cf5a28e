//! A running terminal: the task that reads its output, and the sends that wait on it.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{SetOnce, mpsc};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::readiness::{Observation, Timing};
use super::screen::Screen;
use crate::agent::{Host, ToolError};
use crate::base::{Code, os};
use crate::sandbox::{Activity, Exit, Pty, PtyControl, PtySignal, Tree};
use crate::services::terminals::{Delta, Input, Page, PageRequest, Sent, Session, Status, WaitReason};

/// How long output is still read once the shell has ended. On macOS a daemon can leave the tree and keep the terminal.
const MAX_DRAIN: Duration = Duration::from_secs(2);
/// How long a cancelled send waits for the prompt to come back.
const INTERRUPT_PATIENCE: Duration = Duration::from_secs(1);

/// The signals whose numbers are the same on every Unix.
const SIGNAL_NAMES: [&str; 16] = [
    "", "SIGHUP", "SIGINT", "SIGQUIT", "SIGILL", "SIGTRAP", "SIGABRT", "", "SIGFPE", "SIGKILL", "",
    "SIGSEGV", "", "SIGPIPE", "SIGALRM", "SIGTERM",
];

/// Dropping it ends the shell and all that it started.
pub(super) struct PtySession {
    pid: i32,
    timing: Timing,
    shared: Arc<Shared>,
}

struct Shared {
    control: PtyControl,
    input: tokio::sync::Mutex<Box<dyn AsyncWrite + Send + Unpin>>,
    screen: Mutex<Screen>,
    last_output: Mutex<Instant>,
    hang_up: CancellationToken,
    /// Set once the whole tree is gone and its output has been read.
    exit: SetOnce<Status>,
}

impl Drop for PtySession {
    fn drop(&mut self) {
        self.shared.hang_up.cancel();
    }
}

impl Shared {
    async fn write(&self, text: &str) -> io::Result<()> {
        let mut input = self.input.lock().await;
        input.write_all(text.as_bytes()).await?;
        input.flush().await
    }

    /// Reads between sends too, or a server would stall on a full terminal.
    async fn pump(&self, mut output: Box<dyn AsyncRead + Send + Unpin>) {
        // A program that asks and never reads must not stop the reading, so replies past these are dropped.
        let (replies, mut to_write) = mpsc::channel::<String>(16);
        let read = async {
            let mut buffer = vec![0; 16 << 10];
            while let Ok(length @ 1..) = output.read(&mut buffer).await {
                let reply = self.screen.lock().push(&buffer[..length]);
                *self.last_output.lock() = Instant::now();
                if !reply.is_empty() {
                    let _ = replies.try_send(reply);
                }
                // A command like `yes` would otherwise starve other tasks.
                tokio::task::yield_now().await;
            }
        };
        let answer = async {
            while let Some(reply) = to_write.recv().await {
                let _ = self.write(&reply).await;
            }
        };
        tokio::select! {
            () = read => {}
            () = answer => {}
        }
    }

    async fn supervise(&self, mut tree: Tree, pumping: impl Future) {
        let exit = match self.hang_up.run_until_cancelled(tree.wait()).await {
            Some(exit) => exit,
            None => {
                tree.terminate();
                tree.wait().await
            }
        };
        let _ = timeout(MAX_DRAIN, pumping).await;
        let Exit { code, signal } = exit.unwrap_or(Exit { code: None, signal: None });
        let name = |number: i32| {
            let known = SIGNAL_NAMES.get(number as usize).filter(|name| !name.is_empty());
            known.map_or_else(|| number.to_string(), |name| (*name).to_owned())
        };
        // Only this task sets it.
        let _ = self.exit.set(Status::Exited { exit_code: code.map(i64::from), signal: signal.map(name) });
    }
}

impl PtySession {
    pub(super) async fn start(pty: Pty, screen: Screen, timing: Timing, host: &Host) -> io::Result<Self> {
        let Pty { mut tree, input, output, control } = pty;
        let shared = Arc::new(Shared {
            control,
            input: tokio::sync::Mutex::new(input),
            screen: Mutex::new(screen),
            last_output: Mutex::new(Instant::now()),
            hang_up: CancellationToken::new(),
            exit: SetOnce::new(),
        });
        // This comes first, because a Windows console starts nothing until its first question is answered.
        let reader = shared.clone();
        let pumping =
            tokio_util::task::AbortOnDropHandle::new(tokio::spawn(async move { reader.pump(output).await }));
        let (pid, tree) = spawn_blocking(move || tree.started().map(|pid| (pid, tree))).await??;
        let supervisor = shared.clone();
        host.spawn(async move { supervisor.supervise(tree, pumping).await });
        Ok(Self { pid, timing, shared })
    }

    /// `lines_before` is how many lines had ended when something was typed.
    async fn wait_until_ready(&self, lines_before: Option<u64>) -> WaitReason {
        let (began, mut earlier) = (Instant::now(), None);
        loop {
            sleep(self.timing.poll_interval).await;
            let last_output = *self.shared.last_output.lock();
            if last_output.elapsed() < self.timing.poll_interval {
                earlier = None;
                continue;
            }
            let shared = self.shared.clone();
            let activity =
                spawn_blocking(move || shared.control.activity()).await.unwrap_or(Activity::Unknown);
            let screen = self.shared.screen.lock();
            let reason = self.timing.judge(&Observation {
                since_input: began.elapsed(),
                silence: last_output.max(began).elapsed(),
                line: screen.line(),
                is_new_line: lines_before.is_none_or(|before| screen.finished_lines() > before),
                has_printed: !screen.is_blank(),
                is_shell_in_front: self.foreground() == self.pid,
                activity,
            });
            // It has to hold twice with no output between, since what a program printed last may still be on its way.
            let current = reason.map(|reason| (reason, *self.shared.last_output.lock()));
            match current {
                Some((reason, _)) if current == earlier => return reason,
                _ => earlier = current,
            }
        }
    }

    fn foreground(&self) -> i32 {
        self.shared.control.foreground().unwrap_or(self.pid)
    }

    fn refuse_long_line(&self, text: &str) -> Result<(), ToolError> {
        let longest = text.split(['\r', '\n']).map(str::len).max().unwrap_or(0);
        match self.shared.control.longest_line() {
            Some(most) if longest > most => Err(ToolError::invalid(format!(
                "nothing was sent: this program takes lines of at most {most} bytes, and one has {longest}; \
                 put the text in a file"
            ))),
            _ => Ok(()),
        }
    }
}

fn failed(message: impl Into<String>) -> ToolError {
    ToolError::new(Code::TerminalFailed, message)
}

#[async_trait]
impl Session for PtySession {
    fn pid(&self) -> Option<i32> {
        Some(self.pid)
    }

    fn status(&self) -> Status {
        self.shared.exit.get().cloned().unwrap_or(Status::Running)
    }

    async fn send(&self, input: Input, interrupt: CancellationToken) -> Result<Sent, ToolError> {
        // The Enter key sends a carriage return. A Windows console takes a line feed for another key.
        let mut keys = input.text.replace("\r\n", "\r").replace('\n', "\r");
        keys.extend(input.submit.then_some('\r'));
        self.refuse_long_line(&keys)?;
        let lines_before = (!keys.is_empty()).then(|| self.shared.screen.lock().finished_lines());
        let mut is_typed = false;
        let typed_and_ready = async {
            // A write fails when the terminal has closed, and the shell's exit then ends the wait.
            is_typed = self.shared.write(&keys).await.is_ok();
            self.wait_until_ready(lines_before).await
        };
        let waited = tokio::select! {
            biased;
            _ = self.shared.exit.wait() => Some(WaitReason::SessionExit),
            () = interrupt.cancelled() => None,
            ready = timeout(self.timing.timeout, typed_and_ready) => Some(ready.unwrap_or(WaitReason::Timeout)),
        };
        let wait_reason = match waited {
            Some(WaitReason::SessionExit) => WaitReason::SessionExit,
            Some(_) if !is_typed => {
                return Err(failed(
                    "the program is not reading its input, so only part of the text was sent",
                ));
            }
            Some(reason) => reason,
            None => {
                let interrupted = async {
                    let _ = self.signal(PtySignal::Sigint).await;
                    self.wait_until_ready(lines_before).await
                };
                timeout(INTERRUPT_PATIENCE, interrupted).await.unwrap_or(WaitReason::Timeout)
            }
        };
        let (session_status, Delta { delta, truncated }) = (self.status(), self.take_unread());
        let wait_reason =
            if session_status == Status::Running { wait_reason } else { WaitReason::SessionExit };
        Ok(Sent { viewport: delta, wait_reason, session_status, truncated })
    }

    fn take_unread(&self) -> Delta {
        self.shared.screen.lock().take_unread()
    }

    fn recent(&self) -> String {
        self.shared.screen.lock().recent()
    }

    async fn read(&self, request: PageRequest) -> Result<Page, ToolError> {
        Ok(self.shared.screen.lock().page(request))
    }

    async fn signal(&self, signal: PtySignal) -> Result<i32, ToolError> {
        let group = match self.shared.control.foreground() {
            _ if self.status() != Status::Running => return Err(failed("the terminal's shell has exited")),
            Some(group) => group,
            None if os::WINDOWS => self.pid,
            None => return Err(failed("the terminal has no foreground process")),
        };
        let delivered = match signal {
            PtySignal::Sigkill if group == self.pid => {
                return Err(failed("SIGKILL would go to the shell itself; close the terminal instead"));
            }
            PtySignal::Sigint if os::WINDOWS => {
                let typed = timeout(self.timing.timeout, self.shared.write("\x03")).await;
                typed.unwrap_or_else(|elapsed| Err(elapsed.into()))
            }
            _ => self.shared.control.signal(group, signal),
        };
        delivered.map(|()| group).map_err(|error| failed(format!("cannot send {signal}: {error}")))
    }

    async fn close(&self, _: &str) -> Result<(), ToolError> {
        self.shared.hang_up.cancel();
        self.shared.exit.wait().await;
        Ok(())
    }
}
