//! Delivers any route that streams, or is slow, through long polls.
//!
//! A browser gives all its tabs six connections to one server, so tabs that each held a stream would leave none for
//! anything else. Here only a few polls wait for a line. The others return at once, and are told to ask again later.

use std::time::{Duration, Instant};

use axum::extract::{Path, Request};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use dashmap::DashMap;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::State;

/// In a request, it asks for the id of a stream in place of the stream. In a poll's response, it says when to poll next.
const HEADER: &str = "qdsh-poll";
const MAX_WAITING: usize = 3;
const MAX_WAIT: Duration = Duration::from_secs(20);
/// A stream that nobody has polled for this long has lost its page.
const ABANDONED_AFTER: Duration = Duration::from_secs(5);
const BUFFERED_LINES: usize = 4;

pub(super) struct Polls {
    /// The streams that are between polls, and since when. A poll owns its stream, so hanging up ends it.
    parked: DashMap<String, (Stream, Instant)>,
    waiting: Semaphore,
}

struct Stream {
    /// The route's lines, or its response if that is an error.
    lines: mpsc::Receiver<Result<Bytes, Response>>,
    _route: AbortOnDropHandle<()>,
}

impl Polls {
    pub(super) fn new() -> Self {
        Self { parked: DashMap::new(), waiting: Semaphore::new(MAX_WAITING) }
    }

    fn park(&self, id: String, stream: Stream) {
        self.parked.insert(id, (stream, Instant::now()));
    }

    /// Never returns.
    pub(super) async fn drop_abandoned(&self) {
        loop {
            sleep(ABANDONED_AFTER / 4).await;
            self.parked.retain(|_, (_, since)| since.elapsed() < ABANDONED_AFTER);
        }
    }
}

/// Runs the route in the background if the request asks for that, so that even a slow start holds no connection.
pub(super) async fn open(site: State, request: Request, next: Next) -> Response {
    if !request.headers().contains_key(HEADER) {
        return next.run(request).await;
    }
    let (sender, lines) = mpsc::channel(BUFFERED_LINES);
    let route = tokio::spawn(async move {
        let response = next.run(request).await;
        if !response.status().is_success() {
            return drop(sender.send(Err(response)).await);
        }
        let mut body = response.into_body().into_data_stream();
        while let Some(Ok(line)) = body.next().await {
            // Once the receiver has gone, this task is aborted.
            let _ = sender.send(Ok(line)).await;
        }
    });
    let id = uuid::Uuid::new_v4().to_string();
    site.polls.park(id.clone(), Stream { lines, _route: AbortOnDropHandle::new(route) });
    id.into_response()
}

/// Gives the lines that the stream has written since the last poll.
pub(super) async fn poll(site: State, Path(id): Path<String>) -> Response {
    let Some((id, (mut stream, _))) = site.polls.parked.remove(&id) else {
        return [(HEADER, "ended")].into_response();
    };
    let permit = site.polls.waiting.try_acquire();
    let (wait, next) = if permit.is_ok() { (MAX_WAIT, "now") } else { (Duration::ZERO, "later") };
    let mut lines = Vec::new();
    if timeout(wait, stream.lines.recv_many(&mut lines, BUFFERED_LINES)).await == Ok(0) {
        return [(HEADER, "ended")].into_response();
    }
    let mut body = Vec::new();
    for line in lines {
        match line {
            Ok(line) => body.extend_from_slice(&line),
            Err(refusal) => return refusal,
        }
    }
    site.polls.park(id, stream);
    ([(HEADER, next)], body).into_response()
}
