//! Text to bytes and back.

use std::cell::RefCell;

use encoding_rs::{Decoder, DecoderResult, Encoding};
use rquickjs::function::Func;
use rquickjs::{Ctx, Function, Object};

use super::convert::{Bytes, Text};
use crate::sandbox::decode_output;

pub(super) fn install(native: &Object<'_>) -> rquickjs::Result<()> {
    native.set("encodeUtf8", Func::from(|text: Text| Bytes(text.0.into_bytes())))?;
    native.set("decodeUtf8", Func::from(|bytes: Bytes| String::from_utf8_lossy(&bytes.0).into_owned()))?;
    native.set("isUtf8", Func::from(|bytes: Bytes| str::from_utf8(&bytes.0).is_ok()))?;
    native.set("decodeOutput", Func::from(|bytes: Bytes| decode_output(&bytes.0).into_owned()))?;
    native.set(
        "encodingName",
        Func::from(|label: Text| find(&label).map(|found| found.name().to_lowercase())),
    )?;
    native.set("decoder", Func::from(decoder))
}

fn find(label: &Text) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.0.as_bytes())
}

/// A function that decodes a stream chunk by chunk, and starts afresh after a last chunk.
fn decoder(ctx: Ctx<'_>, label: Text, fatal: bool, keep_bom: bool) -> rquickjs::Result<Option<Function<'_>>> {
    let Some(encoding) = find(&label) else { return Ok(None) };
    let start = move || match keep_bom {
        true => encoding.new_decoder_without_bom_handling(),
        false => encoding.new_decoder_with_bom_removal(),
    };
    let state = RefCell::new(start());
    let next = move |bytes: Bytes, last: bool| {
        let text = decode(&mut state.borrow_mut(), &bytes.0, fatal, last);
        if last || text.is_none() {
            state.replace(start());
        }
        text
    };
    Function::new(ctx, next).map(Some)
}

/// `None` if `fatal` and the bytes are malformed.
fn decode(decoder: &mut Decoder, bytes: &[u8], fatal: bool, last: bool) -> Option<String> {
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
    if fatal {
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, last);
        return (result == DecoderResult::InputEmpty).then_some(text);
    }
    // The capacity covers the worst case, so all of the input is read.
    let _ = decoder.decode_to_string(bytes, &mut text, last);
    Some(text)
}
