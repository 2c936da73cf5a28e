//! Turns what JavaScript throws into Rust text.

use rquickjs::{Coerced, Ctx, FromJs, Value};

/// A thrown value, described.
#[derive(Debug)]
pub(crate) struct Thrown {
    /// Such as `TypeError: not a function`.
    pub message: String,
    /// Innermost first, without native frames. Empty if the value has no stack.
    pub frames: Vec<Frame>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Frame {
    pub file: String,
    pub line: u32,
}

/// Takes the context's pending exception and describes it.
pub(crate) fn describe_exception(ctx: &Ctx<'_>) -> Thrown {
    Thrown::of(&ctx.catch())
}

impl Thrown {
    /// Describes any value. This may run its getters, and what they throw is dropped.
    pub(crate) fn of(value: &Value<'_>) -> Self {
        let ctx = value.ctx();
        let json =
            (value.is_object() && !value.is_error()).then(|| ctx.json_stringify(value).ok()?).flatten();
        let text = json.or_else(|| Coerced::from_js(ctx, value.clone()).ok().map(|text| text.0));
        let message = text.and_then(|text| to_utf8(text).ok());
        let stack = value.as_object().and_then(|error| to_utf8(error.get("stack").ok()?).ok());
        ctx.catch();
        Self {
            message: message.unwrap_or_else(|| format!("a thrown {}", value.type_name())),
            frames: stack.iter().flat_map(|stack| stack.lines()).filter_map(Frame::parse).collect(),
        }
    }

    /// The innermost line in `file`.
    pub(crate) fn line_in(&self, file: &str) -> Option<u32> {
        self.frames.iter().find(|frame| frame.file == file).map(|frame| frame.line)
    }
}

impl Frame {
    /// Reads `at name (file:line:column)` or `at file:line:column`.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().strip_prefix("at ")?;
        let place = match text.strip_suffix(')') {
            Some(call) => call.split_once(" (")?.1,
            None => text,
        };
        let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        Some(Self { file: file.to_owned(), line: line.parse().ok()? })
    }
}

/// Converts a JavaScript string, with one U+FFFD for each lone surrogate.
pub(crate) fn to_utf8(text: rquickjs::String<'_>) -> rquickjs::Result<String> {
    // QuickJS writes a surrogate as three invalid bytes, of which this is the first.
    const SURROGATE_LEAD: u8 = 0xed;
    let bytes = text.to_cstring()?;
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        if chunk.invalid().first() == Some(&SURROGATE_LEAD) {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    Ok(text)
}
