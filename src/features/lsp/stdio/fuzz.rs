//! Fuzz target for the reader of a language server's output.

use bytes::BytesMut;
use serde_json::Value;

use super::activity::Activity;
use super::{frame, protocol};
use crate::services::lsp::Operation;

/// The messages in `bytes` when they arrive in pieces of `size`, and whether all of `bytes` was read.
fn read(bytes: &[u8], size: usize) -> (Vec<Value>, bool) {
    let (mut buffer, mut messages) = (BytesMut::new(), Vec::new());
    for piece in bytes.chunks(size) {
        buffer.extend_from_slice(piece);
        loop {
            match frame::decode(&mut buffer, 1 << 16) {
                Ok(Some(message)) => messages.push(message),
                Ok(None) => break,
                Err(_) => return (messages, false),
            }
        }
    }
    (messages, buffer.is_empty())
}

/// A language server's output gives the same messages however it is split, and none of them causes a panic.
pub fn lsp_stream(bytes: &[u8]) -> bool {
    let (messages, is_whole) = read(bytes, usize::MAX);
    assert_eq!(read(bytes, 7), (messages.clone(), is_whole));
    let mut activity = Activity::default();
    for message in &messages {
        activity.note(message["method"].as_str().unwrap_or_default(), &message["params"]);
        for operation in [Operation::FindReferences, Operation::Hover] {
            let _ = protocol::parse_result(operation, &message["result"], "file:///");
        }
    }
    is_whole && !messages.is_empty()
}
