//! The parent's end of a worker process.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout};
use tokio::sync::mpsc;

use super::protocol::{Answer, Job, MAX_MESSAGE_BYTES, Prelude, encode, too_large};
use super::{Fault, Output, SeedAndClock, WORKER_ARG};
use crate::sandbox;

const MAX_STDERR_BYTES: usize = 2048;

/// A workflow script and what it runs with.
pub(crate) struct Start {
    pub name: String,
    pub source: String,
    pub args: Box<RawValue>,
    pub tick: SeedAndClock,
    /// The most items in one `parallel` or `pipeline`.
    pub max_items: usize,
    /// How long the script may compute between two answers.
    pub spin_limit: Duration,
}

/// A running script. Dropping it kills the process.
pub(crate) struct Worker {
    name: String,
    child: Child,
    input: mpsc::UnboundedSender<Vec<u8>>,
    output: BufReader<ChildStdout>,
    /// Kept here so that a cancelled `next` loses no bytes.
    partial_line: Vec<u8>,
}

impl Worker {
    pub(crate) fn start(start: Start) -> io::Result<Self> {
        let Start { name, source, args, tick, max_items, spin_limit } = start;
        Self::spawn(name, &Job { source, prelude: Prelude::Workflow { args, max_items }, tick, spin_limit })
    }

    /// Starts the body of a TypeScript function, whose calls are `{ name, arguments }`.
    pub(crate) fn start_program(
        source: String,
        tick: SeedAndClock,
        spin_limit: Duration,
    ) -> io::Result<Self> {
        Self::spawn("program".to_owned(), &Job { source, prelude: Prelude::Code, tick, spin_limit })
    }

    fn spawn(name: String, job: &Job) -> io::Result<Self> {
        let mut child = sandbox::own_command(WORKER_ARG)?
            .kill_on_drop(true)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        sandbox::end_with_qdsh(&child)?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let output = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let (input, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all(&line).await.is_ok()
            {}
        });
        let worker = Self { name, child, input, output, partial_line: Vec::new() };
        worker.send(job);
        Ok(worker)
    }

    /// Queues the answer to a call.
    pub(crate) fn answer(&mut self, id: u64, value: Box<RawValue>, tick: SeedAndClock) {
        self.send(&Answer { id, value, tick });
    }

    /// Waits for the worker's next message. Cancel safe.
    pub(crate) async fn next(&mut self) -> Output {
        let (message, line) = match self.read().await {
            Ok(Output::Failed(fault)) => (fault.message, fault.line),
            Ok(output) => return output,
            Err(error) => (format!("the script's process failed: {error}"), None),
        };
        Output::Failed(Fault { message, file: self.name.clone(), line })
    }

    fn send(&self, message: &impl serde::Serialize) {
        // Only a dead worker refuses input, and `next` reports that.
        let _ = self.input.send(encode(message));
    }

    async fn read(&mut self) -> io::Result<Output> {
        let room = MAX_MESSAGE_BYTES - self.partial_line.len();
        (&mut self.output).take(room as u64).read_until(b'\n', &mut self.partial_line).await?;
        if self.partial_line.ends_with(b"\n") {
            Ok(serde_json::from_slice(&std::mem::take(&mut self.partial_line))?)
        } else if self.partial_line.len() == MAX_MESSAGE_BYTES {
            Err(io::Error::other(too_large("a message")))
        } else {
            Err(io::Error::other(self.describe_exit().await?))
        }
    }

    async fn describe_exit(&mut self) -> io::Result<String> {
        let status = self.child.wait().await?;
        let mut stderr_text = Vec::with_capacity(MAX_STDERR_BYTES);
        if let Some(stderr) = &mut self.child.stderr {
            stderr.read_buf(&mut stderr_text).await?;
        }
        let stderr_text = String::from_utf8_lossy(&stderr_text);
        Ok(format!("it ended early with {status}. {}", stderr_text.trim()).trim_end().to_owned())
    }
}
