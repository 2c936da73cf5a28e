//! The fuzz check for the reader of a unit's log.

use std::io;

use super::{Cursor, Unread};

/// Checks that a reader who follows a growing file gets each whole line once, and starts again after a rewrite.
pub(crate) fn storage(bytes: &[u8]) -> bool {
    let read = |known: &Cursor, file: &[u8]| Unread::after(known, io::Cursor::new(file), file.len() as u64);
    let Ok(whole) = read(&Cursor::default(), bytes) else {
        assert!(str::from_utf8(bytes).is_err());
        return false;
    };
    let Cursor { header, offset } = &whole.cursor;
    let (taken, torn) = bytes.split_at(*offset as usize);
    assert_eq!(format!("{header}{}", whole.lines).as_bytes(), taken);
    assert!(!torn.contains(&b'\n') && (whole.lines.is_empty() || whole.lines.ends_with('\n')));

    // The header is written whole, and the rest may be seen at any length.
    let mut followed = Unread::default();
    for length in (header.len()..bytes.len()).step_by(1 + bytes.len() / 16).chain([bytes.len()]) {
        let Unread { cursor, lines } = read(&followed.cursor, &bytes[..length]).unwrap();
        followed = Unread { cursor, lines: followed.lines + lines.as_str() };
    }
    assert!(followed.cursor == whole.cursor && followed.lines == whole.lines);
    let before_rewrite = Cursor { header: format!("another {header}"), offset: offset / 2 };
    assert_eq!(read(&before_rewrite, bytes).unwrap().lines, whole.lines);
    !whole.lines.is_empty()
}
