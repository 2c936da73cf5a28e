//! The fuzz check for `@path` in a message.

use super::mentions;

/// Checks that each path follows an `@` in the message, and that longer readings come first.
pub(crate) fn mentions(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let found = mentions::mentions(&text);
    for readings in &found {
        assert!(readings.is_sorted_by(|longer, shorter| longer.starts_with(*shorter)), "{readings:?}");
        assert!(["@", "@\""].iter().any(|sign| text.contains(&format!("{sign}{}", readings[0]))));
    }
    assert!(mentions::mention_at_end(&text).is_none_or(|rest| text.ends_with(rest)));
    !found.is_empty()
}
