//! Fuzz checks for what the chat reads: keys, and a model's Markdown.

use super::keys::{Decoder, Key};
use super::markdown::{render, settled};

fn is_control_code(c: char) -> bool {
    c.is_control() && !"\n\t".contains(c)
}

/// Checks that the keys are the same wherever a read ends, and that no control code is typed.
pub(crate) fn keys(bytes: &[u8]) -> bool {
    let [whole, bytewise] = [usize::MAX, 1].map(|size| {
        let mut decoder = Decoder::default();
        bytes.chunks(size).flat_map(|read| decoder.decode(read)).collect::<Vec<_>>()
    });
    assert_eq!(whole, bytewise);
    assert!(!whole.iter().any(|key| matches!(key, Key::Char(c) if is_control_code(*c))));
    !whole.is_empty()
}

/// Checks that Markdown sends no control code to the terminal.
pub(crate) fn markdown(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    assert!(text.is_char_boundary(settled(&text)));
    let shown = render(&text, 20).concat();
    assert!(console::colors_enabled() || !shown.contains(is_control_code), "{shown:?}");
    !shown.is_empty()
}
