//! The fuzz check for the HTTP parser beneath `node:http`.

use bytes::BytesMut;

use super::{Event, Parser, State};

/// The heads, bodies and trailers in `bytes`, one after another, when they arrive in pieces of `size`.
fn read(bytes: &[u8], size: usize, reads_responses: bool) -> Vec<u8> {
    let mut parser = Parser { reads_responses, limit: 200, state: State::Head, input: BytesMut::new() };
    let mut read = Vec::new();
    for piece in bytes.chunks(size) {
        parser.input.extend_from_slice(piece);
        loop {
            match parser.advance(false) {
                Ok(Some(Event::Fields(fields))) => read.extend(fields.to_string().bytes()),
                Ok(Some(Event::Body(body))) => read.extend(body),
                Ok(None) => break,
                Err(_) => return read,
            }
        }
        assert!(parser.input.len() < parser.limit);
    }
    read
}

/// Checks that messages are the same however they are split, and that no more than a head is held.
pub(crate) fn http(bytes: &[u8]) -> bool {
    let [requests, responses] = [false, true].map(|reads_responses| {
        let whole = read(bytes, usize::MAX, reads_responses);
        assert_eq!(whole, read(bytes, 7, reads_responses));
        whole
    });
    !requests.is_empty() || !responses.is_empty()
}
