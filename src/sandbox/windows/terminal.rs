//! The keyboard of the console on stdin. Its events are turned into the bytes that a Unix terminal would send.
//!
//! The console can do that itself, but the line editor, which shares it, understands only events.

use std::io;
use std::os::windows::io::{AsRawHandle, RawHandle};

use windows_sys::Win32::Foundation::{FALSE, TRUE};
use windows_sys::Win32::System::Console::{
    CONSOLE_MODE, ENABLE_ECHO_INPUT, ENABLE_LINE_INPUT, ENABLE_PROCESSED_INPUT,
    ENABLE_VIRTUAL_TERMINAL_INPUT, GetConsoleMode, GetNumberOfConsoleInputEvents, INPUT_RECORD,
    INPUT_RECORD_0, KEY_EVENT, KEY_EVENT_RECORD, KEY_EVENT_RECORD_0, LEFT_CTRL_PRESSED, PeekConsoleInputW,
    ReadConsoleInputW, SetConsoleMode, WriteConsoleInputW,
};

use super::handles::check;

const ALT_KEY: u16 = 0x12;
const ESCAPE_KEY: u16 = 0x1b;
const UP_KEY: u16 = 0x26;
const DOWN_KEY: u16 = 0x28;
const CTRL_C: u16 = 0x03;
/// No keyboard has this scan code. It marks a key that qdsh sent to the line editor.
const OWN_SCAN_CODE: u16 = 0xffff;

fn console() -> RawHandle {
    io::stdin().as_raw_handle()
}

/// While it lives, keys arrive one by one and are not echoed, and Ctrl-C is a key.
pub(crate) struct RawKeys {
    original: CONSOLE_MODE,
    /// The first half of a surrogate pair, when a read ended after it.
    unfinished: Option<u16>,
}

impl RawKeys {
    pub(crate) fn enable() -> io::Result<Self> {
        let mut original = 0;
        // SAFETY: `original` is a valid place for the mode.
        check(unsafe { GetConsoleMode(console(), &mut original) })?;
        let off =
            ENABLE_ECHO_INPUT | ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT;
        // SAFETY: the call takes no pointer to memory.
        check(unsafe { SetConsoleMode(console(), original & !off) })?;
        Ok(Self { original, unfinished: None })
    }

    /// Console events cannot carry the brackets of a paste, so [`read`](Self::read) adds them.
    pub(crate) fn mark_pastes(&mut self) {}

    /// What was typed since the last call. It does not wait.
    pub(crate) fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut count = 0;
        // SAFETY: `count` is a valid place for the number.
        check(unsafe { GetNumberOfConsoleInputEvents(console(), &mut count) })?;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut events = vec![INPUT_RECORD::default(); count as usize];
        // SAFETY: the buffer has room for `count` events.
        check(unsafe { ReadConsoleInputW(console(), events.as_mut_ptr(), count, &mut count) })?;
        let typed = events[..count as usize].iter().flat_map(text_of);
        let mut units: Vec<_> = self.unfinished.take().into_iter().chain(typed).collect();
        self.unfinished = units.pop_if(|last| (0xd800..0xdc00).contains(last));
        let text = String::from_utf16_lossy(&units);
        // Nobody types a line break and more text between two reads.
        let is_paste = text.trim_end_matches(['\r', '\n']).contains(['\r', '\n']);
        Ok(if is_paste { format!("\x1b[200~{text}\x1b[201~") } else { text }.into_bytes())
    }
}

impl Drop for RawKeys {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer to memory. It fails only once the console is gone.
        unsafe { SetConsoleMode(console(), self.original) };
    }
}

/// What a terminal would send for `event`, in UTF-16.
fn text_of(event: &INPUT_RECORD) -> Vec<u16> {
    if u32::from(event.EventType) != KEY_EVENT {
        return Vec::new();
    }
    // SAFETY: the event is a key's, and the wide functions fill in the wide character.
    let (key, unit) = unsafe { (event.Event.KeyEvent, event.Event.KeyEvent.uChar.UnicodeChar) };
    // A character that is entered by its number arrives when Alt is released.
    let is_typed = key.bKeyDown != FALSE || key.wVirtualKeyCode == ALT_KEY;
    match (key.wVirtualKeyCode, unit) {
        _ if !is_typed || key.wVirtualScanCode == OWN_SCAN_CODE => Vec::new(),
        (ESCAPE_KEY, _) => "\x1b".encode_utf16().collect(),
        (UP_KEY, 0) => "\x1b[A".encode_utf16().collect(),
        (DOWN_KEY, 0) => "\x1b[B".encode_utf16().collect(),
        (_, 0) => Vec::new(),
        _ => vec![unit; key.wRepeatCount.max(1).into()],
    }
}

/// Ends the line editor's read as Ctrl-C does. If the read has just ended, [`RawKeys`] skips the key.
pub(crate) fn interrupt_line_editor() {
    let key = KEY_EVENT_RECORD {
        bKeyDown: TRUE,
        wRepeatCount: 1,
        wVirtualKeyCode: b'C'.into(),
        wVirtualScanCode: OWN_SCAN_CODE,
        uChar: KEY_EVENT_RECORD_0 { UnicodeChar: CTRL_C },
        dwControlKeyState: LEFT_CTRL_PRESSED,
    };
    let event = INPUT_RECORD { EventType: KEY_EVENT as u16, Event: INPUT_RECORD_0 { KeyEvent: key } };
    // SAFETY: there is one event, and a valid place for the count.
    unsafe { WriteConsoleInputW(console(), &event, 1, &mut 0) };
}

/// Whether the key just read belongs to a paste. More text is then waiting already.
pub(crate) fn is_in_unmarked_paste() -> bool {
    let (mut events, mut count) = ([INPUT_RECORD::default(); 16], 0);
    // SAFETY: the length is that of the buffer. On failure the count stays zero.
    unsafe { PeekConsoleInputW(console(), events.as_mut_ptr(), events.len() as u32, &mut count) };
    events[..count as usize].iter().any(|event| !text_of(event).is_empty())
}
