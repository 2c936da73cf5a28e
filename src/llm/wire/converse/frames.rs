//! AWS's binary event stream, split into events.
//!
//! A frame is its length, the length of its headers, a checksum of those two, the headers, a payload, and a
//! checksum of everything before it. Numbers are big-endian.

use bytes::{Buf, BytesMut};
use serde_json::json;

use crate::base::Failure;
use crate::llm::events::{check_size, malformed};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;
const STRING: u8 = 7;

#[derive(Default)]
pub(super) struct Frames {
    buffer: BytesMut,
}

impl Frames {
    pub(super) fn extend(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// The next event as the JSON text `{"TYPE": PAYLOAD}`, or `None` until all of it has arrived.
    pub(super) fn next_event(&mut self) -> Result<Option<String>, Failure> {
        let Some(prelude) = self.buffer.get(..PRELUDE) else { return Ok(None) };
        let mut lengths = verified(prelude)?;
        let (length, headers_length) = (lengths.get_u32() as usize, lengths.get_u32() as usize);
        check_size("an event", length)?;
        if self.buffer.len() < length {
            return Ok(None);
        }
        let frame = self.buffer.split_to(length);
        let parts = verified(&frame)?.get(PRELUDE..).and_then(|rest| rest.split_at_checked(headers_length));
        let event = parts.and_then(|(headers, payload)| event(headers, payload));
        event.map(Some).ok_or_else(|| malformed("an event's headers do not fit its length"))
    }
}

/// `bytes` without the checksum that ends them.
fn verified(bytes: &[u8]) -> Result<&[u8], Failure> {
    match bytes.split_last_chunk::<CHECKSUM>() {
        Some((data, checksum)) if crc32fast::hash(data).to_be_bytes() == *checksum => Ok(data),
        _ => Err(malformed("an event fails its checksum")),
    }
}

fn event(mut headers: &[u8], payload: &[u8]) -> Option<String> {
    let (mut kind, mut error_code, mut error_message) = (None, None, None);
    while !headers.is_empty() {
        let name_length = headers.try_get_u8().ok()?;
        let name = headers.split_off(..usize::from(name_length))?;
        let value_type = headers.try_get_u8().ok()?;
        let value = header_value(value_type, &mut headers)?;
        let text = (value_type == STRING).then(|| String::from_utf8_lossy(value));
        match name {
            b":event-type" | b":exception-type" => kind = text,
            b":error-code" => error_code = text,
            b":error-message" => error_message = text,
            _ => {}
        }
    }
    if let Some(code) = error_code {
        return Some(json!({ "error": { "code": code, "message": error_message } }).to_string());
    }
    let payload = String::from_utf8_lossy(if payload.is_empty() { b"{}" } else { payload });
    Some(format!("{{{}:{payload}}}", json!(kind.unwrap_or_default())))
}

fn header_value<'a>(value_type: u8, headers: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = match value_type {
        // True and false.
        0 | 1 => 0,
        // Integers of 1, 2, 4 and 8 bytes.
        2..=5 => 1 << (value_type - 2),
        // Bytes and strings.
        6 | STRING => usize::from(headers.try_get_u16().ok()?),
        // A time and a UUID.
        8 => 8,
        9 => 16,
        _ => return None,
    };
    headers.split_off(..length)
}
