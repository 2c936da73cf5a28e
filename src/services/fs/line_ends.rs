//! Which line ends a text has, and how changed text takes on those of the lines that it replaces.

use std::time::Instant;

use memchr::memmem;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum LineEnds {
    #[strum(to_string = "LF")]
    Lf,
    #[strum(to_string = "CRLF")]
    Crlf,
    #[strum(to_string = "mixed LF and CRLF")]
    Mixed,
}

impl LineEnds {
    /// `None` if `text` has no line end.
    pub(crate) fn of(text: &[u8]) -> Option<Self> {
        match (memchr::memchr_iter(b'\n', text).count(), memmem::find_iter(text, b"\r\n").count()) {
            (0, _) => None,
            (_, 0) => Some(Self::Lf),
            (all, crlf) if all == crlf => Some(Self::Crlf),
            _ => Some(Self::Mixed),
        }
    }
}

/// The line end of the last whole line of `text`.
pub(super) fn last_end(text: &[u8]) -> Option<&'static str> {
    memchr::memrchr(b'\n', text).map(|at| if text[..at].ends_with(b"\r") { "\r\n" } else { "\n" })
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| *byte == b'\n')
}

/// `new`, whose lines end in LF, with the line ends of `old`. A line that is in both keeps its end, a changed line
/// takes that of the line it replaces, and an added line that of the line above. If `old` has none, all get `default`.
///
/// Past `deadline`, the lines that are not yet paired by their text are paired by position.
pub(super) fn with_ends_of(old: &[u8], new: &[u8], default: &str, deadline: Instant) -> Vec<u8> {
    let mut result = Vec::with_capacity(new.len());
    let mut push = |line: &[u8], end: &str| match line.strip_suffix(b"\n") {
        Some(text) => {
            result.extend_from_slice(text);
            result.extend_from_slice(end.as_bytes());
        }
        None => result.extend_from_slice(line),
    };
    if LineEnds::of(old) != Some(LineEnds::Mixed) {
        let end = last_end(old).unwrap_or(default);
        lines(new).for_each(|line| push(line, end));
        return result;
    }
    let ends: Vec<_> = lines(old).filter_map(last_end).collect();
    let old_texts: Vec<_> = lines(old).map(without_end).collect();
    let new_lines: Vec<_> = lines(new).collect();
    let new_texts: Vec<_> = lines(new).map(without_end).collect();
    let changes = capture_diff_slices_deadline(Algorithm::Myers, &old_texts, &new_texts, Some(deadline));
    for (_, replaced, added) in changes.iter().map(DiffOp::as_tag_tuple) {
        for (position, line) in (replaced.start..).zip(&new_lines[added]) {
            push(line, ends[position.min(replaced.end.saturating_sub(1)).min(ends.len() - 1)]);
        }
    }
    result
}

fn without_end(line: &[u8]) -> &[u8] {
    &line[..line.len() - last_end(line).map_or(0, str::len)]
}
