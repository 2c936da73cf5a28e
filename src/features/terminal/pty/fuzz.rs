//! Fuzz target for the reader of a terminal's output.

use super::screen::Screen;
use super::scrollback::Bounds;
use crate::sandbox::PtySize;
use crate::services::terminals::PageRequest;

/// Checks that output becomes bounded text with no control codes, wherever the reads of it end.
pub fn terminal_output(bytes: &[u8]) -> bool {
    let bounds = Bounds { lines: 12, bytes: 300, read_bytes: 200 };
    let [whole, bytewise, uneven] = [usize::MAX, 1, 7].map(|read_size| {
        let (mut screen, mut replies) =
            (Screen::new(PtySize { rows: 4, columns: 20 }, bounds), String::new());
        for read in bytes.chunks(read_size) {
            replies += &screen.push(read);
            assert!(screen.take_unread().delta.len() <= bounds.read_bytes);
            assert_eq!(screen.take_unread().delta, "");
        }
        let page = screen.page(PageRequest { offset: None, count: None });
        assert!(page.text.len() <= bounds.read_bytes && page.total_lines <= bounds.lines);
        assert!(!page.text.contains(|c: char| c.is_control() && !"\n\t".contains(c)));
        (page.text, replies)
    });
    assert!(whole == bytewise && whole == uneven);
    !whole.0.is_empty()
}
