//! The text that a terminal has printed, within bounds, and how much of it has been read.

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use crate::services::terminals::{Delta, Page, PageRequest};

const PAGE_LINES: usize = 500;
const RECENT_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub(in crate::features::terminal) struct Bounds {
    pub lines: usize,
    pub bytes: usize,
    /// The most that one read gives.
    pub read_bytes: usize,
}

/// It holds text that can no longer change. The methods that read also take the cursor's `line`, which still can.
pub(super) struct Scrollback {
    bounds: Bounds,
    /// UTF-8.
    text: VecDeque<u8>,
    line_breaks: usize,
    /// How many bytes are gone from the front.
    dropped: u64,
    /// Where reading has got to, counting dropped bytes too.
    read_to: u64,
    /// The cursor's line as it was last read.
    read_line: String,
}

impl Scrollback {
    pub(super) fn new(bounds: Bounds) -> Self {
        let (text, line_breaks, dropped, read_to, read_line) = Default::default();
        Self { bounds, text, line_breaks, dropped, read_to, read_line }
    }

    /// `text` has no line break, except perhaps at its end.
    pub(super) fn push(&mut self, text: &str) {
        self.text.extend(text.as_bytes());
        self.line_breaks += usize::from(text.ends_with('\n'));
        let is_inside_char = |byte: &u8| byte & 0xc0 == 0x80;
        while self.text.len() > self.bounds.bytes
            || self.line_breaks >= self.bounds.lines
            || self.text.front().is_some_and(is_inside_char)
        {
            self.line_breaks -= usize::from(self.text.pop_front() == Some(b'\n'));
            self.dropped += 1;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty() && self.dropped == 0
    }

    /// What has appeared since the last call.
    pub(super) fn take_unread(&mut self, line: String) -> Delta {
        let is_lost = self.read_to < self.dropped;
        let text = self.text_from(self.read_to.saturating_sub(self.dropped) as usize, &line);
        // A line that has been redrawn is given again whole.
        let unread = text.strip_prefix(&self.read_line).filter(|_| !is_lost).unwrap_or(&text);
        let kept = tail(unread, self.bounds.read_bytes);
        (self.read_to, self.read_line) = (self.dropped + self.text.len() as u64, line);
        Delta { delta: kept.to_owned(), truncated: is_lost || kept.len() < unread.len() }
    }

    pub(super) fn page(&mut self, PageRequest { offset, count }: PageRequest, line: &str) -> Page {
        let (offset, count) = (offset.unwrap_or(0), count.map_or(PAGE_LINES, NonZeroUsize::get));
        let text = self.text_from(0, line);
        let lines: Vec<_> = if text.is_empty() { Vec::new() } else { text.split('\n').collect() };
        let end = lines.len().saturating_sub(offset);
        let start = end.saturating_sub(count);
        let wanted = lines[start..end].join("\n");
        let kept = tail(&wanted, self.bounds.read_bytes);
        let left_out = wanted[..wanted.len() - kept.len()].matches('\n').count();
        Page {
            text: kept.to_owned(),
            total_lines: lines.len(),
            line_begin: offset,
            line_end: offset + (end - start - left_out),
            truncated: self.dropped > 0 || kept.len() < wanted.len(),
        }
    }

    pub(super) fn recent(&mut self, line: &str) -> String {
        self.text_from(self.text.len().saturating_sub(RECENT_BYTES), line)
    }

    fn text_from(&mut self, start: usize, line: &str) -> String {
        String::from_utf8_lossy(&self.text.make_contiguous()[start..]).into_owned() + line
    }
}

fn tail(text: &str, most_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(most_bytes))..]
}
