//! JSON-RPC messages on stdin and stdout, one to a line.

use std::io;
use std::time::Duration;

use futures_util::{Stream, stream};
use regex::bytes::Regex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter, Stdin};
use tokio::sync::mpsc;

const MAX_LINE_BYTES: usize = 32 << 20;
/// How long a client gets to read the last messages.
const LINGER: Duration = Duration::from_secs(2);

pub(super) const PARSE_ERROR: i32 = -32700;
pub(super) const INVALID_REQUEST: i32 = -32600;

/// Queues lines for stdout, from any thread. `None` stops the writer.
#[derive(Clone)]
pub(crate) struct Output(mpsc::UnboundedSender<Option<String>>);

impl Output {
    /// Gives `work` the output, and then waits for what it queued to be written.
    pub(crate) async fn during<T>(work: impl AsyncFnOnce(Self) -> T) -> T {
        let (sender, lines) = mpsc::unbounded_channel();
        let writer = tokio::spawn(write(lines));
        let result = work(Self(sender.clone())).await;
        // Ignore errors: the client may have disconnected or stopped reading.
        let _ = sender.send(None);
        let _ = tokio::time::timeout(LINGER, writer).await;
        result
    }

    /// Resolves once stdout has refused a write.
    pub(crate) async fn closed(&self) {
        self.0.closed().await;
    }

    pub(super) fn line(&self, line: String) {
        // A failed write is reported through `closed`.
        let _ = self.0.send(Some(line));
    }

    pub(super) fn send(&self, message: &Value) {
        self.line(message.to_string());
    }

    pub(super) fn refuse(&self, id: &Value, code: i32, message: &str) {
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }));
    }
}

async fn write(mut lines: mpsc::UnboundedReceiver<Option<String>>) -> io::Result<()> {
    let mut stdout = BufWriter::new(tokio::io::stdout());
    while let Some(Some(line)) = lines.recv().await {
        stdout.write_all((line + "\n").as_bytes()).await?;
        if lines.is_empty() {
            stdout.flush().await?;
        }
    }
    stdout.flush().await
}

/// The messages on stdin, until it ends. A line that is too long, or is not JSON, is answered here.
pub(super) fn messages(output: Output) -> impl Stream<Item = Value> + Send {
    stream::unfold((BufReader::new(tokio::io::stdin()), output), |(mut stdin, output)| async move {
        Some((next_message(&mut stdin, &output).await?, (stdin, output)))
    })
}

async fn next_message(stdin: &mut BufReader<Stdin>, output: &Output) -> Option<Value> {
    let is_cut = |line: &[u8]| line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n");
    loop {
        let line = read_line(stdin).await?;
        if is_cut(&line) {
            let cause = format!("the message is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
            output.refuse(&leading_id(&line), INVALID_REQUEST, &cause);
            while is_cut(&read_line(stdin).await?) {}
            continue;
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match serde_json::from_slice(text) {
            Ok(message) => return Some(message),
            Err(_) if text.is_empty() => {}
            Err(error) => {
                output.refuse(&leading_id(text), PARSE_ERROR, &format!("the message is not JSON: {error}"));
            }
        }
    }
}

async fn read_line(stdin: &mut BufReader<Stdin>) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    let read = stdin.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line).await.ok()?;
    (read > 0).then_some(line)
}

/// Recovers the id of an unparsable request. Client libraries hang if an error response has no id.
fn leading_id(line: &[u8]) -> Value {
    let start =
        Regex::new(r#"^\{(?:"jsonrpc": ?"2\.0", ?)?"id": ?("[ !#-~]{0,200}"|[0-9]{1,18}), ?"method""#);
    let found = start.expect("the pattern is valid").captures(line);
    found.and_then(|found| serde_json::from_slice(&found[1]).ok()).unwrap_or_default()
}
