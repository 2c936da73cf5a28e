//! Fuzz checks for Bedrock's event stream.

use super::assembly::Assembly;
use super::frames::Frames;
use crate::llm::fuzz::assemble;

/// Checks that events, one on each line, give a valid reply or a failure.
pub(crate) fn converse_events(bytes: &[u8]) -> bool {
    assemble(Assembly::default(), bytes)
}

/// A frame with the right checksums, which random input would almost never have.
/// The first byte of `line` is the length of the headers that follow it.
fn frame(line: &[u8]) -> Vec<u8> {
    let (&headers_length, rest) = line.split_first().unwrap_or((&0, line));
    let mut frame = [rest.len() as u32 + 16, headers_length.into()].map(u32::to_be_bytes).concat();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend(rest);
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}

/// The events in `bytes` when they arrive in pieces of `size`. `None` if the stream is refused.
fn events(bytes: &[u8], size: usize) -> Option<Vec<String>> {
    let (mut frames, mut events) = (Frames::default(), Vec::new());
    for piece in bytes.chunks(size) {
        frames.extend(piece);
        while let Some(event) = frames.next_event().ok()? {
            events.push(event);
        }
    }
    Some(events)
}

/// Checks that each frame gives one event, however the stream is split.
pub(crate) fn converse_frames(bytes: &[u8]) -> bool {
    assert_eq!(events(bytes, usize::MAX), events(bytes, 7));
    let frames: Vec<_> = bytes.split(|byte| *byte == b'\n').map(frame).collect();
    let whole = events(&frames.concat(), usize::MAX);
    assert_eq!(whole, events(&frames.concat(), 7));
    whole.inspect(|events| assert_eq!(events.len(), frames.len())).is_some()
}
