//! HTTP responses: JSON, a plain-text error, or a stream of JSON lines.

use std::convert::Infallible;
use std::fmt::Display;

use axum::Json;
use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

pub(super) struct HttpError(pub StatusCode, pub String);

pub(super) type Reply<T = Value> = Result<Json<T>, HttpError>;

impl<E: Display> From<E> for HttpError {
    fn from(error: E) -> Self {
        Self(StatusCode::BAD_REQUEST, error.to_string())
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

pub(super) struct Lines(mpsc::Sender<String>);

impl Lines {
    /// Waits for a slow reader.
    pub(super) async fn send(&self, line: Value) {
        // Once the reader has gone, the writer is dropped too.
        let _ = self.0.send(format!("{line}\n")).await;
    }
}

/// Runs `write` until it ends or the page goes away.
pub(super) fn lines<F: Future<Output = ()> + Send + 'static>(write: impl FnOnce(Lines) -> F) -> Response {
    let (sender, receiver) = mpsc::channel(1);
    let writer = AbortOnDropHandle::new(tokio::spawn(write(Lines(sender))));
    let lines = stream::unfold((receiver, writer), |(mut receiver, writer)| async {
        Some((Ok::<_, Infallible>(receiver.recv().await?), (receiver, writer)))
    });
    ([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response()
}
