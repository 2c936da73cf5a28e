//! Changes to a file's bytes that leave all its other bytes as they were, whatever their encoding.

use std::time::{Duration, Instant};

use memchr::{memchr, memmem, memrchr};

use super::line_ends::{last_end, with_ends_of};

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";

/// How long one change may take to pair old and new lines, which only mixed line ends call for.
const PAIRING_TIME: Duration = Duration::from_millis(500);

/// `text` with CRLF turned into LF, and the offset in that of each removed CR.
fn without_crs(text: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let (mut plain, mut dropped, mut copied) = (Vec::with_capacity(text.len()), Vec::new(), 0);
    for at in memmem::find_iter(text, b"\r\n") {
        plain.extend_from_slice(&text[copied..at]);
        dropped.push(plain.len());
        copied = at + 1;
    }
    plain.extend_from_slice(&text[copied..]);
    (plain, dropped)
}

/// `content` as the new text of `file`, keeping its byte order mark and line ends. The line ends of `content` stand
/// when they must be meant: it has a CRLF, or they are all that it changes.
pub(crate) fn rewrite(file: &[u8], content: &str) -> Vec<u8> {
    let (old, new) =
        (file.strip_prefix(BOM).unwrap_or(file), content.trim_start_matches('\u{FEFF}').as_bytes());
    let mark = if file.starts_with(BOM) || content.as_bytes().starts_with(BOM) { BOM } else { &[] };
    if content.contains("\r\n") || without_crs(old).0 == new {
        return [mark, new].concat();
    }
    [mark, &with_ends_of(old, new, "\n", Instant::now() + PAIRING_TIME)].concat()
}

/// Replaces every `old`. Returns the result and the number of matches.
///
/// LF and CRLF count as equal, and lines keep their ends, unless the edit is about line ends: `old` differs from `new`
/// in nothing else, or has a CR on its own.
pub(crate) fn replace(file: &[u8], old: &str, new: &str) -> (Vec<u8>, usize) {
    let (plain_old, plain_new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    if plain_old.contains('\r') || (plain_old == plain_new && old.contains('\r')) {
        return replace_spans(file, memmem::find_iter(file, old).map(|at| (at, at + old.len())), new);
    }
    let (plain, dropped) = without_crs(file);
    let in_file = |at: usize| at + dropped.partition_point(|cr| *cr < at);
    let mut spans = memmem::find_iter(&plain, &plain_old).map(|at| (at, at + plain_old.len())).peekable();
    if plain_old == plain_new {
        return replace_spans(file, spans.map(|(start, end)| (in_file(start), in_file(end))), new);
    }

    let end_of_line = |end: usize| memchr(b'\n', &plain[end - 1..]).map_or(plain.len(), |more| end + more);
    let deadline = Instant::now() + PAIRING_TIME;
    let (mut result, mut matches, mut copied) = (Vec::with_capacity(file.len()), 0, 0);
    while let Some(&(first, end)) = spans.peek() {
        // `from..to` is the whole lines that this match is in, and those of any match that shares a line with it.
        let (from, mut to) = (memrchr(b'\n', &plain[..first]).map_or(0, |at| at + 1), end_of_line(end));
        let mut inside = Vec::new();
        while let Some((start, end)) = spans.next_if(|(start, _)| *start < to) {
            inside.push((start - from, end - from));
            if end > to {
                to = end_of_line(end);
            }
        }
        let (lines, count) = replace_spans(&plain[from..to], inside.into_iter(), &plain_new);
        let (from, to) = (in_file(from), in_file(to));
        let default = last_end(&file[..from]).or(last_end(new.as_bytes())).unwrap_or("\n");
        result.extend_from_slice(&file[copied..from]);
        result.extend(with_ends_of(&file[from..to], &lines, default, deadline));
        (matches, copied) = (matches + count, to);
    }
    result.extend_from_slice(&file[copied..]);
    (result, matches)
}

fn replace_spans(text: &[u8], spans: impl Iterator<Item = (usize, usize)>, new: &str) -> (Vec<u8>, usize) {
    let (mut result, mut count, mut copied) = (Vec::with_capacity(text.len()), 0, 0);
    for (start, end) in spans {
        result.extend_from_slice(&text[copied..start]);
        result.extend_from_slice(new.as_bytes());
        (count, copied) = (count + 1, end);
    }
    result.extend_from_slice(&text[copied..]);
    (result, count)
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

/// Adds `text` as whole lines after line `after`, if the file has that many. They end as the line above does.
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
    let first_end = || memchr(b'\n', tail).and_then(|at| last_end(&tail[..=at]));
    let text = match last_end(head).or_else(first_end) {
        Some(end) => text.replace("\r\n", "\n").replace('\n', end),
        None => text,
    };
    Some([head, text.as_bytes(), tail].concat())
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
