//! Fuzz targets for stream assembly. Each input line is the data of one event.

use std::collections::HashSet;

use parking_lot::Mutex;

use super::events::Assembler;
pub(crate) use super::wire::converse::fuzz::{converse_events, converse_frames};
use super::wire::{anthropic, chat_completions, responses};
use super::{Block, Delta};

/// Checks that a reply has as much text as its deltas had, and that its tool calls have unique ids.
pub(super) fn assemble(mut assembler: impl Assembler, bytes: &[u8]) -> bool {
    let shown = Mutex::new(0);
    let sink = |delta: Delta<'_>| {
        if let Delta::Text(text) = delta {
            *shown.lock() += text.len();
        }
    };
    let pushed = String::from_utf8_lossy(bytes).lines().try_for_each(|data| assembler.push(data, &sink));
    let Ok(reply) = pushed.and_then(|()| assembler.finish()) else { return false };
    assert!(reply.truncated || !reply.content.is_empty());
    let (mut kept, mut ids) = (0, HashSet::new());
    for block in &reply.content {
        match block {
            Block::Text { text } => kept += text.len(),
            Block::ToolCall(call) => {
                assert!(!call.id.is_empty() && ids.insert(&call.id), "{call:?}");
                assert!(!call.name.is_empty() && !call.arguments.trim().is_empty(), "{call:?}");
            }
            _ => {}
        }
    }
    assert_eq!(kept, *shown.lock());
    true
}

/// Checks that a stream of Chat Completions events gives a valid reply or a failure.
pub fn chat_stream(bytes: &[u8]) -> bool {
    assemble(chat_completions::Assembly::default(), bytes)
}

/// Checks that a stream of Messages events gives a valid reply or a failure.
pub fn messages_stream(bytes: &[u8]) -> bool {
    assemble(anthropic::Assembly::default(), bytes)
}

/// Checks that a stream of Responses events gives a valid reply or a failure.
pub fn responses_stream(bytes: &[u8]) -> bool {
    assemble(responses::Assembly::default(), bytes)
}
