//! Amazon Bedrock's ConverseStream dialect.

mod assembly;
mod encode;
mod family;
mod frames;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;

use std::time::Duration;

pub(in crate::llm) use encode::encode;
pub(in crate::llm) use family::quirks_for;
use futures_util::{Stream, stream};
use reqwest::Response;
use sse_stream::Sse;

use crate::base::Failure;
use crate::llm::{Reply, Sink, events};

pub(in crate::llm) const CONTENT_TYPE: &str = "application/vnd.amazon.eventstream";

/// The model is one segment of the path, even if it is an ARN with slashes in it.
pub(in crate::llm) fn path(model: &str) -> String {
    let segment: String = url::form_urlencoded::byte_serialize(model.as_bytes()).collect();
    format!("model/{segment}/converse-stream")
}

pub(in crate::llm) async fn assemble(
    response: Response,
    idle: Duration,
    sink: Sink<'_>,
) -> Result<Reply, Failure> {
    events::assemble_events(events_of(response, idle), idle, assembly::Assembly::default(), sink).await
}

/// Each frame becomes the data of a server-sent event, so that both kinds of stream have the same limits.
fn events_of(response: Response, idle: Duration) -> impl Stream<Item = Result<Sse, Failure>> + Send {
    stream::try_unfold((response, frames::Frames::default()), move |(mut response, mut frames)| async move {
        loop {
            if let Some(data) = frames.next_event()? {
                return Ok(Some((Sse::default().data(data), (response, frames))));
            }
            let Some(chunk) = events::next_chunk(&mut response, idle).await? else { return Ok(None) };
            frames.extend(&chunk);
        }
    })
}
