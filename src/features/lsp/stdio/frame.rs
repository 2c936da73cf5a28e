//! The protocol's framing: HTTP-style headers, then `Content-Length` bytes of JSON.

use bytes::{Buf, BytesMut};
use httparse::Status;
use serde_json::Value;

const MAX_HEADER_BYTES: usize = 8 << 10;
const QUOTED_BYTES: usize = 200;

pub(super) fn encode(message: &Value) -> Vec<u8> {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
}

/// Takes the first message out of `buffer`, if all of it has arrived. The error completes "the server ...".
pub(super) fn decode(buffer: &mut BytesMut, max_bytes: usize) -> Result<Option<Value>, String> {
    let mut headers = [httparse::EMPTY_HEADER; 8];
    let head = &buffer[..buffer.len().min(MAX_HEADER_BYTES)];
    let (start, length) = match httparse::parse_headers(head, &mut headers) {
        Ok(Status::Complete((start, headers))) => {
            let header = headers.iter().find(|header| header.name.eq_ignore_ascii_case("Content-Length"));
            let length = header.and_then(|header| str::from_utf8(header.value).ok()?.parse::<usize>().ok());
            (start, length.ok_or_else(|| not_a_message(head))?)
        }
        Ok(Status::Partial) if head.len() < MAX_HEADER_BYTES => return Ok(None),
        _ => return Err(not_a_message(head)),
    };
    if length > max_bytes {
        return Err(format!("sent a message of {length} bytes, and `maxMessageBytes` is {max_bytes}"));
    }
    let Some(body) = buffer[start..].get(..length) else { return Ok(None) };
    let message = serde_json::from_slice(body).map_err(|error| format!("sent invalid JSON: {error}"))?;
    buffer.advance(start + length);
    Ok(Some(message))
}

fn not_a_message(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(QUOTED_BYTES)]);
    format!("wrote {start:?} to stdout, which is not the protocol; it may need an argument such as `--stdio`")
}
