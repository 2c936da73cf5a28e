//! A command's output as text. Newer programs write UTF-8, and older ones the console's code page, such as GBK.
//! One command often runs both kinds, so each line is judged by itself.

use std::borrow::Cow;

use windows_sys::Win32::Foundation::FALSE;
use windows_sys::Win32::Globalization::{CP_OEMCP, IsDBCSLeadByteEx, MultiByteToWideChar};

/// A longer line is decoded in parts.
const MAX_HELD_BYTES: usize = 64 << 10;

/// The whole of a command's output as text.
pub(crate) fn decode_output(bytes: &[u8]) -> Cow<'_, str> {
    let by_line = |_| Cow::Owned(bytes.split_inclusive(is_line_end).map(decode_line).collect::<String>());
    str::from_utf8(bytes).map_or_else(by_line, Cow::Borrowed)
}

/// Neither byte occurs inside a character, in any code page.
fn is_line_end(byte: &u8) -> bool {
    b"\r\n".contains(byte)
}

fn decode_line(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line).map_or_else(|_| from_code_page(line).into(), Cow::Borrowed)
}

/// A command's console is new, so it has the system's OEM code page. encoding_rs lacks the Western ones, 437 and 850.
fn from_code_page(bytes: &[u8]) -> String {
    // No byte gives more than one UTF-16 unit.
    let mut wide = vec![0; bytes.len()];
    let length = i32::try_from(bytes.len()).unwrap_or(i32::MAX);
    // SAFETY: both buffers have at least `length` elements.
    let written =
        unsafe { MultiByteToWideChar(CP_OEMCP, 0, bytes.as_ptr(), length, wide.as_mut_ptr(), length) };
    String::from_utf16_lossy(&wide[..written as usize])
}

/// Turns a stream of output into UTF-8, with the same result wherever a read ends.
#[derive(Default)]
pub(crate) struct OutputDecoder {
    /// The unfinished line, from its first byte that is not ASCII.
    held: Vec<u8>,
}

impl OutputDecoder {
    /// Holds back what cannot be judged until its line ends.
    pub(crate) fn decode<'a>(&mut self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if self.held.is_empty() && bytes.is_ascii() {
            return bytes.into();
        }
        self.held.extend_from_slice(bytes);
        let last_line = self.held.iter().rposition(is_line_end).map_or(0, |end| end + 1);
        let ready = last_line + self.held[last_line..].iter().take_while(|byte| byte.is_ascii()).count();
        let mut text = self.release(ready);
        if self.held.len() > MAX_HELD_BYTES {
            text.extend(self.flush());
        }
        text.into()
    }

    /// Gives what is held back, apart from a character that has not arrived whole.
    pub(crate) fn flush(&mut self) -> Vec<u8> {
        let whole = match str::from_utf8(&self.held) {
            Ok(text) => text.len(),
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            Err(_) => self.held.len() - usize::from(ends_with_lead_byte(&self.held)),
        };
        self.release(whole)
    }

    /// Gives all that is held back, at the end of the stream.
    pub(crate) fn finish(&mut self) -> Vec<u8> {
        self.release(self.held.len())
    }

    fn release(&mut self, length: usize) -> Vec<u8> {
        let text = decode_output(&self.held[..length]).into_owned();
        self.held.drain(..length);
        text.into_bytes()
    }
}

/// Whether `bytes` end halfway through a character of the code page.
fn ends_with_lead_byte(bytes: &[u8]) -> bool {
    // SAFETY: the call takes only numbers.
    let is_lead = |byte: u8| unsafe { IsDBCSLeadByteEx(CP_OEMCP, byte) } != FALSE;
    bytes.iter().fold(false, |after_lead, byte| !after_lead && is_lead(*byte))
}
