//! Turns a terminal's output into plain lines. Only the cursor's line can be redrawn, which is enough for prompts,
//! line editors and progress bars. A full-screen program comes out as the pieces that it draws.

use encoding_rs::{Decoder, UTF_8};
use vte::{Params, Parser, Perform};

use super::scrollback::{Bounds, Scrollback};
use crate::sandbox::PtySize;
use crate::services::terminals::{Delta, Page, PageRequest};

/// A longer line moves to the scrollback in parts.
const MAX_LINE_CELLS: usize = 16 << 10;
/// An escape sequence that has not ended after this much is given up, since the parser keeps all of it.
const MAX_SEQUENCE_BYTES: usize = 1 << 20;
/// The cell that a wide character covers beside its own.
const COVERED: char = '\0';

pub(super) struct Screen {
    /// The parser has its own, but that one can lose a character where a read ends.
    decoder: Decoder,
    parser: Parser,
    lines: Lines,
}

struct Lines {
    rows: usize,
    columns: usize,
    scrollback: Scrollback,
    /// The cursor's line, which takes several rows if it is long.
    cells: Vec<char>,
    /// The cursor's index in `cells`. It may be past the end.
    cursor: usize,
    /// The last character filled a row, so the cursor stays on that row until the next one.
    is_row_full: bool,
    /// The row on which the line starts. It is corrected at the next move if a long line has scrolled the screen.
    top: usize,
    finished: u64,
    /// Answers to the program's questions about the terminal.
    replies: String,
    /// How much has been parsed since the last character or complete sequence.
    pending_bytes: usize,
}

impl Screen {
    pub(super) fn new(size: PtySize, bounds: Bounds) -> Self {
        let lines = Lines {
            rows: size.rows.into(),
            columns: size.columns.into(),
            scrollback: Scrollback::new(bounds),
            cells: Vec::new(),
            cursor: 0,
            is_row_full: false,
            top: 0,
            finished: 0,
            replies: String::new(),
            pending_bytes: 0,
        };
        Self { decoder: UTF_8.new_decoder_without_bom_handling(), parser: Parser::new(), lines }
    }

    /// Gives what the terminal has to answer.
    pub(super) fn push(&mut self, bytes: &[u8]) -> String {
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        // With that capacity, all of the input is taken.
        let _ = self.decoder.decode_to_string(bytes, &mut text, false);
        self.lines.pending_bytes += text.len();
        self.parser.advance(&mut self.lines, text.as_bytes());
        if self.lines.pending_bytes > MAX_SEQUENCE_BYTES {
            (self.parser, self.lines.pending_bytes) = (Parser::new(), 0);
        }
        std::mem::take(&mut self.lines.replies)
    }

    /// The cursor's line.
    pub(super) fn line(&self) -> String {
        self.lines.text()
    }

    pub(super) fn finished_lines(&self) -> u64 {
        self.lines.finished
    }

    pub(super) fn is_blank(&self) -> bool {
        self.lines.scrollback.is_empty() && self.lines.cells.is_empty()
    }

    pub(super) fn take_unread(&mut self) -> Delta {
        let line = self.line();
        self.lines.scrollback.take_unread(line)
    }

    pub(super) fn page(&mut self, request: PageRequest) -> Page {
        let line = self.line();
        self.lines.scrollback.page(request, &line)
    }

    pub(super) fn recent(&mut self) -> String {
        let line = self.line();
        self.lines.scrollback.recent(&line)
    }
}

impl Lines {
    fn text(&self) -> String {
        self.cells.iter().filter(|cell| **cell != COVERED).collect()
    }

    /// The cursor's row within its line, and its column.
    fn position(&self) -> (usize, usize) {
        let index = self.cursor - usize::from(self.is_row_full);
        (index / self.columns, index % self.columns)
    }

    /// The cursor's row on the screen.
    fn row(&self) -> usize {
        (self.top + self.position().0).min(self.rows - 1)
    }

    fn put_cell(&mut self, cell: char) {
        if self.cursor >= MAX_LINE_CELLS {
            self.scrollback.push(&self.text());
            self.cells.clear();
            self.cursor = 0;
        }
        if self.cells.len() <= self.cursor {
            self.cells.resize(self.cursor + 1, ' ');
        }
        self.cells[self.cursor] = cell;
        self.cursor += 1;
        self.is_row_full = self.cursor.is_multiple_of(self.columns);
    }

    fn finish_line(&mut self) {
        self.scrollback.push(&(self.text() + "\n"));
        self.top = (self.row() + 1).min(self.rows - 1);
        self.cells.clear();
        (self.cursor, self.is_row_full) = (0, false);
        self.finished += 1;
    }

    fn move_to(&mut self, row: usize, column: usize) {
        let (row, from, row_in_line) = (row.min(self.rows - 1), self.row(), self.position().0);
        self.top = from.saturating_sub(row_in_line);
        let last_row_in_line = row_in_line.max(self.cells.len().saturating_sub(1) / self.columns);
        let row_in_line = match (row_in_line + row).checked_sub(from) {
            Some(inside) if inside <= last_row_in_line => inside,
            // A Windows console skips blank rows in this way.
            Some(below) => {
                (last_row_in_line..below).for_each(|_| self.finish_line());
                self.top = row;
                0
            }
            // Earlier lines cannot change, so what is drawn there becomes a new one.
            None => {
                if !self.cells.is_empty() {
                    self.finish_line();
                }
                self.top = row;
                0
            }
        };
        self.cursor = row_in_line * self.columns + column.min(self.columns - 1);
        self.is_row_full = false;
    }

    fn blank(&mut self, start: usize, count: usize) {
        if start + count >= self.cells.len() {
            self.cells.truncate(start);
        } else {
            self.cells[start..start + count].fill(' ');
        }
    }
}

impl Perform for Lines {
    fn print(&mut self, character: char) {
        self.pending_bytes = 0;
        if character.is_control() {
            return;
        }
        self.put_cell(character);
        if !character.is_ascii() && textwrap::core::display_width(character.encode_utf8(&mut [0; 4])) > 1 {
            self.put_cell(COVERED);
        }
    }

    fn execute(&mut self, byte: u8) {
        self.pending_bytes = 0;
        match byte {
            b'\n' | 0x0b | 0x0c => self.finish_line(),
            b'\r' => self.move_to(self.row(), 0),
            0x08 => (self.cursor, self.is_row_full) = (self.cursor.saturating_sub(1), false),
            b'\t' => self.put_cell('\t'),
            _ => {}
        }
    }

    fn osc_dispatch(&mut self, _: &[&[u8]], _: bool) {
        self.pending_bytes = 0;
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: char) {
        self.pending_bytes = 0;
        let param = |index: usize| params.iter().nth(index).and_then(|parts| parts.first().copied());
        let (first, second) = (usize::from(param(0).unwrap_or(0)), usize::from(param(1).unwrap_or(0)));
        let (count, row, column) = (first.max(1), self.row(), self.position().1);
        let (row_start, inside) = (self.position().0 * self.columns, self.cursor.min(self.cells.len()));
        match (action, first) {
            // Private sequences only set modes.
            _ if !intermediates.is_empty() => {}
            ('A', _) => self.move_to(row.saturating_sub(count), column),
            ('B', _) => self.move_to(row + count, column),
            ('C', _) => self.move_to(row, column + count),
            ('D', _) => self.move_to(row, column.saturating_sub(count)),
            ('E', _) => self.move_to(row + count, 0),
            ('F', _) => self.move_to(row.saturating_sub(count), 0),
            ('G', _) => self.move_to(row, count - 1),
            ('H' | 'f', _) => self.move_to(count - 1, second.saturating_sub(1)),
            ('J', 0) => self.cells.truncate(self.cursor),
            ('K', 0) => self.blank(self.cursor, row_start + self.columns - self.cursor),
            ('K', 1) => self.blank(row_start, column + 1),
            ('K', 2) => self.blank(row_start, self.columns),
            ('X', _) => self.blank(self.cursor, count.min(self.columns - column)),
            ('P', _) => drop(self.cells.drain(inside..self.cells.len().min(inside + count))),
            ('@', _) if inside < self.cells.len() && self.cells.len() < MAX_LINE_CELLS => {
                drop(self.cells.splice(inside..inside, vec![' '; count.min(self.columns)]));
            }
            ('n', 5) => self.replies += "\x1b[0n",
            ('n', 6) => self.replies += &format!("\x1b[{};{}R", row + 1, column + 1),
            ('c', 0) => self.replies += "\x1b[?1;2c",
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redrawn_lines_read_as_a_person_would_see_them() {
        let cases = [
            ("\x1b[31mred\x1b[0m\x1b]0;title\x07\r\n", "red\n"),
            ("10%\r20%\r100%\r\n", "100%\n"),
            ("working\r\x1b[Kok", "ok"),
            ("ab\x08 \x08c", "ac"),
            ("你好\x1b[5Gx", "你好x"),
            ("a\x1b[3;2Hb", "a\n\n b"),
            ("0123456789abc\x1b[1;2HX\x1b[2;4Hd", "0X23456789abcd"),
            ("0123456789\rX", "X123456789"),
            ("one\r\ntwo\x1b[Hthree", "one\ntwo\nthree"),
        ];
        let bounds = Bounds { lines: 100, bytes: 1000, read_bytes: 1000 };
        let new_screen = || Screen::new(PtySize { rows: 5, columns: 10 }, bounds);
        for (output, shown) in cases {
            let mut screen = new_screen();
            screen.push(output.as_bytes());
            assert_eq!(screen.take_unread().delta, shown, "{output:?}");
        }
        assert_eq!(new_screen().push(b"a\r\nbc\x1b[6n"), "\x1b[2;3R");
    }
}
