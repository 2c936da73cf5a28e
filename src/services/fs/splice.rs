//! Changes to a file's bytes that leave all its other bytes as they were, whatever their encoding.

use memchr::memmem;

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// `text` with the line ends that most lines of `file` have.
fn with_line_ends_of(file: &[u8], text: &str) -> String {
    let (crlf, all) = (memmem::find_iter(file, b"\r\n").count(), memchr::memchr_iter(b'\n', file).count());
    match (all, crlf * 2 > all) {
        (0, _) => text.to_owned(),
        (_, true) => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        (_, false) => text.replace("\r\n", "\n"),
    }
}

/// `content` as the new text of `file`, keeping its byte order mark and line ends.
pub(crate) fn rewrite(file: &[u8], content: &str) -> Vec<u8> {
    let content = with_line_ends_of(file, content);
    let mark = if file.starts_with(BOM) && !content.as_bytes().starts_with(BOM) { BOM } else { &[] };
    [mark, content.as_bytes()].concat()
}

/// Replaces every `old`, treating LF and CRLF as equal. Returns the result and the number of matches.
pub(crate) fn replace(file: &[u8], old: &str, new: &str) -> (Vec<u8>, usize) {
    // `plain` is the file with CRLF turned into LF, and `dropped` holds the offset in it of each removed CR.
    let (mut plain, mut dropped, mut copied) = (Vec::with_capacity(file.len()), Vec::new(), 0);
    for at in memmem::find_iter(file, b"\r\n") {
        plain.extend_from_slice(&file[copied..at]);
        dropped.push(plain.len());
        copied = at + 1;
    }
    plain.extend_from_slice(&file[copied..]);
    let in_file = |at: usize| at + dropped.partition_point(|cr| *cr < at);

    let (old, new) = (old.replace("\r\n", "\n"), with_line_ends_of(file, new));
    let (mut result, mut matches, mut copied) = (Vec::with_capacity(file.len()), 0, 0);
    for at in memmem::find_iter(&plain, old.as_bytes()) {
        result.extend_from_slice(&file[copied..in_file(at)]);
        result.extend_from_slice(new.as_bytes());
        copied = in_file(at + old.len());
        matches += 1;
    }
    result.extend_from_slice(&file[copied..]);
    (result, matches)
}

/// Why replacing `old` with `new` would corrupt `file`, if it is not UTF-8 (Latin-1 or GBK, for example).
pub(crate) fn encoding_conflict(file: &[u8], old: &str, new: &str) -> Option<&'static str> {
    // In GBK, Big5 and Shift JIS these are also the second bytes of other characters.
    let may_be_half = |at: usize| at > 0 && !file[at - 1].is_ascii() && matches!(file[at], b'@'..=b'~');
    if str::from_utf8(file).is_ok() {
        None
    } else if [old, new].iter().any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        Some("\u{FFFD} stands for bytes that would be lost")
    } else if old.is_ascii() && !new.is_ascii() {
        Some("new text that is not ASCII would mix two encodings")
    } else if !old.is_empty() && memmem::find_iter(file, old).any(may_be_half) {
        Some("a match may begin in the middle of a character")
    } else {
        None
    }
}

/// Adds `text` as whole lines after line `after`, if the file has that many.
pub(crate) fn insert(file: &[u8], after: usize, text: &str) -> Option<Vec<u8>> {
    let body = file.strip_prefix(BOM).unwrap_or(file);
    let mut lines = body.split_inclusive(|byte| *byte == b'\n');
    let above = (0..after).map(|_| lines.next().map(<[u8]>::len)).sum::<Option<usize>>()?;
    let (head, tail) = file.split_at(file.len() - body.len() + above);
    let text = match (after > 0 && !head.ends_with(b"\n"), text.ends_with('\n')) {
        (true, _) => format!("\n{text}"),
        (false, true) => text.to_owned(),
        (false, false) => format!("{text}\n"),
    };
    Some([head, with_line_ends_of(file, &text).as_bytes(), tail].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_outside_the_match_survive() {
        let file = b"\xEF\xBB\xBFcaf\xE9\r\none\r\ntwo\r\nunix\n\xFF";
        assert_eq!(
            replace(file, "one\ntwo", "1\n2"),
            (b"\xEF\xBB\xBFcaf\xE9\r\n1\r\n2\r\nunix\n\xFF".to_vec(), 1)
        );
    }

    #[test]
    fn a_match_at_a_line_end_takes_the_whole_line_end() {
        assert_eq!(replace(b"a\r\nb\r\nc\r\n", "\nb\n", "-"), (b"a-c\r\n".to_vec(), 1));
    }

    #[test]
    fn a_rewrite_keeps_the_mark_and_the_line_ends() {
        assert_eq!(rewrite(b"\xEF\xBB\xBFa\r\n", "b\nc\n"), b"\xEF\xBB\xBFb\r\nc\r\n");
    }
}
