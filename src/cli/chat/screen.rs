//! The chat's screen: permanent lines, above a few live lines that are redrawn.

use std::io;

use console::{Style, Term, measure_text_width, style, truncate_str};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use textwrap::{Options, WordSplitter, WrapAlgorithm};

use crate::cli::terminal::{Terminal, sanitize, write_above};

/// `print`, `wrapped` and `set_live` take styled text, so their callers must sanitize it first.
pub(super) struct Screen {
    bars: MultiProgress,
    live: Option<ProgressBar>,
    /// Whether the last permanent line is blank.
    after_gap: bool,
}

pub(super) fn width() -> usize {
    Term::stdout().size().1.into()
}

/// One line of at most `columns`.
pub(super) fn fit(line: &str, columns: usize) -> String {
    if measure_text_width(line) <= columns { line.into() } else { truncate_str(line, columns, "…").into() }
}

/// Breaks `text` into lines of at most `columns`, the first after `lead` and the others after `indent`.
pub(super) fn wrap(text: &str, columns: usize, lead: &str, indent: &str) -> Vec<String> {
    // First-fit wrapping keeps earlier lines unchanged while the paragraph grows.
    let options = Options::new(columns)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
        .word_splitter(WordSplitter::NoHyphenation)
        .initial_indent(lead)
        .subsequent_indent(indent);
    textwrap::wrap(&text.replace('\t', "    "), options).into_iter().map(String::from).collect()
}

/// Sanitizes, wraps and styles `text`, starting each line with `margin`.
pub(super) fn styled(text: &str, margin: &str, look: &Style) -> Vec<String> {
    wrap(&sanitize(text), width(), margin, margin)
        .iter()
        .map(|line| look.apply_to(line).to_string())
        .collect()
}

impl Screen {
    pub(super) fn new(terminal: &Terminal) -> Self {
        Self { bars: terminal.bars.clone(), live: None, after_gap: false }
    }

    pub(super) fn print(&mut self, lines: impl IntoIterator<Item = String>) {
        let mut text = String::new();
        for line in lines {
            self.after_gap = line.is_empty();
            text.extend([&line, "\n"]);
        }
        if !text.is_empty() {
            // What was live is now out of date, and is often the very text being printed.
            self.clear_live();
            write_above(&self.bars, io::stdout(), &text);
        }
    }

    /// A blank line, unless there is one already.
    pub(super) fn gap(&mut self) {
        if !self.after_gap {
            self.print([String::new()]);
        }
    }

    /// Prints a blank line after the line editor's prompt.
    pub(super) fn leave_prompt(&mut self) {
        self.print([String::new()]);
    }

    /// Prints `lead` and then `text`, wrapped with a hanging indent.
    pub(super) fn wrapped(&mut self, lead: &str, text: &str) {
        self.print(wrap(text, width(), lead, &" ".repeat(measure_text_width(lead))));
    }

    pub(super) fn plain(&mut self, text: &str) {
        self.print(styled(text, "", &Style::new()));
    }

    pub(super) fn note(&mut self, text: &str) {
        self.print(styled(text, "", &Style::new().dim()));
    }

    pub(super) fn error(&mut self, text: &str) {
        self.wrapped("", &format!("{} {}", style("error:").red().bold(), sanitize(text)));
    }

    /// Shows as many of the last `lines` as leave room for a workflow's bars.
    pub(super) fn set_live(&mut self, lines: &[String]) {
        let (rows, columns) = Term::stdout().size();
        let shown = &lines[lines.len().saturating_sub(usize::from(rows * 2 / 3).max(1))..];
        // indicatif takes an empty line for no line.
        let shown =
            shown.iter().map(|line| if line.is_empty() { " ".into() } else { fit(line, columns.into()) });
        let live = self.live.get_or_insert_with(|| {
            let look = ProgressStyle::with_template("{msg}").expect("the template is valid");
            self.bars.insert(0, ProgressBar::no_length().with_style(look))
        });
        live.set_message(shown.collect::<Vec<_>>().join("\n"));
    }

    pub(super) fn clear_live(&mut self) {
        if let Some(live) = self.live.take() {
            live.finish_and_clear();
            self.bars.remove(&live);
        }
    }
}
