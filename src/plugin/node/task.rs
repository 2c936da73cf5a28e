//! Async tasks that JavaScript drives one request at a time, which gives backpressure.
//! `js/host/task.js` is the other end.

use std::io;
use std::pin::pin;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::{Stream, StreamExt};
use rquickjs::function::Func;
use rquickjs::{Ctx, Object};
use serde::Serialize;
use tokio::io::AsyncRead;
use tokio::sync::mpsc;
use tokio_util::io::ReaderStream;

use super::convert::Bytes;
use super::{Shared, errno};
use crate::plugin::port::Port;

/// The most bytes in one read of a stream.
pub(super) const CHUNK: usize = 64 << 10;

pub(super) struct Request {
    pub bytes: Vec<u8>,
    channel: u32,
    port: Port,
}

impl Request {
    pub(super) fn answer(self, result: io::Result<impl Serialize>) {
        match result {
            Ok(value) => self.port.emit(self.channel, "done", &value),
            Err(error) => self.port.emit(self.channel, "failed", &errno::describe(&error)),
        }
    }
}

pub(super) type Requests = mpsc::UnboundedReceiver<Request>;

/// Gives JavaScript `ask` and `close`. The work is dropped when it is closed, or when the plugins stop.
pub(super) fn start<'js, F: Future<Output = ()> + Send + 'static>(
    ctx: &Ctx<'js>,
    shared: &Shared,
    work: impl FnOnce(Requests) -> F,
) -> rquickjs::Result<Object<'js>> {
    let (sender, requests) = mpsc::unbounded_channel();
    let (port, closed) = (shared.port.clone(), shared.port.until_stopped());
    shared.runtime.spawn(closed.clone().run_until_cancelled_owned(work(requests)));
    let ask =
        move |channel, Bytes(bytes)| sender.send(Request { bytes, channel, port: port.clone() }).is_ok();
    let task = Object::new(ctx.clone())?;
    task.set("ask", Func::from(ask))?;
    task.set("close", Func::from(move || closed.cancel()))?;
    Ok(task)
}

/// A task that gives the chunks of `stream`.
pub(super) fn reader<'js>(
    ctx: &Ctx<'js>,
    shared: &Shared,
    stream: impl AsyncRead + Send + 'static,
) -> rquickjs::Result<Object<'js>> {
    start(ctx, shared, |requests| serve_chunks(requests, ReaderStream::with_capacity(stream, CHUNK)))
}

/// Answers each request with a chunk in base64, or with `null` at the end.
pub(super) async fn serve_chunks(
    mut requests: Requests,
    chunks: impl Stream<Item = io::Result<bytes::Bytes>>,
) {
    let mut chunks = pin!(chunks.fuse());
    while let Some(request) = requests.recv().await {
        let chunk = chunks.next().await.transpose();
        request.answer(chunk.map(|chunk| chunk.map(|bytes| BASE64_STANDARD.encode(bytes))));
    }
}
