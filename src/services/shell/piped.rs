//! A program that qdsh talks to over stdin and stdout, and whose stderr explains its failure.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::process::ChildStdout;
use tokio_util::io::ReaderStream;
use tokio_util::task::AbortOnDropHandle;

use crate::sandbox::{Exit, Launch, Stdin, Tree, decode_output};

/// A process that escaped the tree could hold stderr open for ever.
const STDERR_TIMEOUT: Duration = Duration::from_secs(2);

/// Dropping it ends the program and all that it started.
pub(crate) struct PipedChild {
    tree: Tree,
    tail: Arc<Tail>,
    reader: AbortOnDropHandle<()>,
}

struct Tail {
    bytes: Mutex<VecDeque<u8>>,
    most: usize,
}

impl Tail {
    fn push(&self, new: &[u8]) {
        let mut bytes = self.bytes.lock();
        bytes.extend(&new[new.len().saturating_sub(self.most)..]);
        let excess = bytes.len().saturating_sub(self.most);
        bytes.drain(..excess);
    }
}

impl PipedChild {
    /// How much of the end of stderr is usually kept.
    pub(crate) const TAIL_BYTES: usize = 2000;

    /// `log` sees all of stderr.
    pub(crate) fn start(
        launch: Launch,
        tail_bytes: usize,
        log: impl Fn(&str) + Send + 'static,
    ) -> io::Result<(Self, Stdin, ChildStdout)> {
        let mut tree = launch.spawn()?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (tree.stdin.take(), tree.stdout.take(), tree.stderr.take())
        else {
            return Err(io::Error::other("the process has no pipes"));
        };
        let tail = Arc::new(Tail { bytes: Mutex::default(), most: tail_bytes });
        let (mut chunks, kept) = (ReaderStream::new(stderr), tail.clone());
        // It reads all the time, since a full pipe would block the program.
        let reader = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(Ok(chunk)) = chunks.next().await {
                log(&decode_output(&chunk));
                kept.push(&chunk);
            }
        }));
        Ok((Self { tree, tail, reader }, stdin, stdout))
    }

    /// Adds other output to the tail, such as a line of stdout that is not the protocol.
    pub(crate) fn keep(&self, bytes: &[u8]) {
        self.tail.push(bytes);
    }

    /// Ends the program, and waits until its tree is gone. Fails if it could not be started or confined.
    pub(crate) async fn stop(&mut self) -> io::Result<Exit> {
        self.tree.terminate();
        self.tree.wait().await
    }

    /// The end of a stopped program's stderr, on new and indented lines. `None` if it printed nothing.
    pub(crate) async fn tail(&mut self) -> Option<String> {
        if !self.reader.is_finished() {
            let _ = tokio::time::timeout(STDERR_TIMEOUT, &mut self.reader).await;
        }
        let mut bytes = self.tail.bytes.lock();
        let text = decode_output(bytes.make_contiguous());
        let lines: String =
            console::strip_ansi_codes(&text).trim().lines().flat_map(|line| ["\n  ", line]).collect();
        (!lines.is_empty()).then_some(lines)
    }

    /// Stops the program, and adds its exit code and the end of its stderr to `cause`.
    pub(crate) async fn explain(&mut self, cause: &str) -> io::Result<String> {
        let code = self.stop().await?.code.filter(|code| *code != 0);
        let mut text = cause.to_owned();
        text.extend(code.map(|code| format!(" (exit code {code})")));
        text.extend(self.tail().await.map(|tail| format!("; its stderr ends:{tail}")));
        Ok(text)
    }
}
