//! Reading a response as a stream of events, within limits of time and size.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use reqwest::Response;
use sse_stream::{Sse, SseByteStream};

use super::wait::timeout;
use super::{Block, Reply, Sink, refusal};
use crate::base::{Code, Failure, transport};

/// The most bytes of one event, and of the content of one reply.
const MAX_BYTES: usize = 16 << 20;
/// The most calls in one reply. It also bounds the search for the call that a piece belongs to.
pub(super) const MAX_CALLS: usize = 1024;
/// How long to wait for the body to end after the reply is complete, so that the connection can be reused.
const LINGER: Duration = Duration::from_millis(250);
/// Keep-alives extend the idle timeout to this many times its length, since a busy provider sends them from its queue.
const STALL_FACTOR: u32 = 5;

/// Builds a reply from the events of one dialect. It does no input or output.
pub(super) trait Assembler {
    /// Takes the data of one event.
    fn push(&mut self, data: &str, sink: Sink<'_>) -> Result<(), Failure>;

    /// The bytes of content so far.
    fn size(&self) -> usize;

    /// Whether the model has said why it stopped.
    fn has_ending(&self) -> bool;

    /// Whether the end-of-stream marker has arrived.
    fn is_done(&self) -> bool;

    fn finish(self) -> Result<Reply, Failure>;
}

/// Reads server-sent events.
pub(super) async fn assemble(
    response: Response,
    idle: Duration,
    assembler: impl Assembler,
    sink: Sink<'_>,
) -> Result<Reply, Failure> {
    assemble_events(events_of(response, idle), idle, assembler, sink).await
}

pub(super) async fn assemble_events(
    events: impl Stream<Item = Result<Sse, Failure>>,
    idle: Duration,
    mut assembler: impl Assembler,
    sink: Sink<'_>,
) -> Result<Reply, Failure> {
    let mut events = pin!(events);
    let stall = idle.saturating_mul(STALL_FACTOR);
    while !assembler.is_done() {
        // Whether the stream is still open, once the reply has grown or ended.
        let progress = async {
            let size = assembler.size();
            while assembler.size() == size && !assembler.is_done() {
                let Some(event) = events.next().await else { return Ok(false) };
                let event = event?;
                match (event.event.as_deref(), event.data) {
                    (Some("ping"), _) | (_, None) => {}
                    (Some("error"), Some(data)) => {
                        // The dialect knows its own errors best, but a gateway may send one in any shape.
                        let known =
                            assembler.push(&data, sink).err().filter(|it| it.code != Code::MalformedResponse);
                        return Err(known.unwrap_or_else(|| refusal::failure(None, &data)));
                    }
                    (_, Some(data)) => assembler.push(&data, sink)?,
                }
            }
            Ok(true)
        };
        match timeout(stall, progress).await.unwrap_or_else(|| Err(stall_failure(stall))) {
            Ok(true) => {}
            Ok(false) => return assembler.finish(),
            // The reply is whole and paid for. At most its token counts are missing.
            Err(Failure { code: Code::Timeout | Code::Transport, .. }) if assembler.has_ending() => {
                return assembler.finish();
            }
            Err(failure) => return Err(failure),
        }
    }
    timeout(LINGER, async { while let Some(Ok(_)) = events.next().await {} }).await;
    assembler.finish()
}

/// The idle timeout is on bytes and not on events, so that keep-alive comments count as activity.
fn events_of(response: Response, idle: Duration) -> impl Stream<Item = Result<Sse, Failure>> + Send {
    let unparsed = Arc::new(AtomicUsize::new(0));
    let chunks =
        stream::try_unfold((response, unparsed.clone()), move |(mut response, unparsed)| async move {
            let Some(chunk) = next_chunk(&mut response, idle).await? else { return Ok(None) };
            check_size("an event", unparsed.fetch_add(chunk.len(), Relaxed))?;
            Ok::<_, Failure>(Some((chunk, (response, unparsed))))
        });
    SseByteStream::new(chunks).map(move |event| {
        unparsed.store(0, Relaxed);
        event.map_err(unwrap_failure)
    })
}

pub(super) async fn next_chunk(response: &mut Response, idle: Duration) -> Result<Option<Bytes>, Failure> {
    let chunk = timeout(idle, response.chunk()).await.ok_or_else(|| timeout_failure(idle))?;
    chunk.map_err(|error| transport("the connection broke during the reply", &error))
}

pub(super) fn timeout_failure(idle: Duration) -> Failure {
    Failure::new(Code::Timeout, format!("the provider sent nothing for {idle:?}"))
}

fn stall_failure(stall: Duration) -> Failure {
    Failure::new(Code::Timeout, format!("the provider sent nothing but keep-alives for {stall:?}"))
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> Failure {
    Failure::new(Code::MalformedResponse, format!("the provider sent a malformed reply: {cause}"))
}

pub(super) fn check_size(what: &str, bytes: usize) -> Result<(), Failure> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("the provider sent {what} of more than {} MiB", MAX_BYTES >> 20);
    Err(Failure::new(Code::InvalidResponse, message))
}

pub(super) fn too_many_calls() -> Failure {
    let message = format!("the provider sent more than {MAX_CALLS} tool calls in one reply");
    Failure::new(Code::InvalidResponse, message)
}

/// Ensures that each tool call has a name, a unique id and non-empty arguments.
pub(super) fn normalize_calls(content: &mut [Block]) -> Result<(), Failure> {
    let mut taken = HashSet::new();
    for block in content {
        let Block::ToolCall(call) = block else { continue };
        if call.name.is_empty() {
            return Err(malformed("a tool call has no name"));
        }
        if call.id.is_empty() || taken.contains(&call.id) {
            call.id = format!("call_{:016x}", fastrand::u64(..));
        }
        if call.arguments.trim().is_empty() {
            call.arguments = "{}".to_owned();
        }
        taken.insert(call.id.clone());
    }
    if taken.len() > MAX_CALLS { Err(too_many_calls()) } else { Ok(()) }
}

fn unwrap_failure(error: sse_stream::Error) -> Failure {
    match error {
        sse_stream::Error::Body(cause) => cause.downcast().map_or_else(malformed, |failure| *failure),
        other => malformed(other),
    }
}
