//! Markdown as lines for a terminal. Without colour, the marks that carry meaning stay.

use console::{Alignment, Style, colors_enabled, measure_text_width, pad_str, style};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::screen::wrap;
use crate::cli::terminal::{one_line, sanitize};

fn parse(source: &str) -> Parser<'_> {
    Parser::new_ext(source, Options::ENABLE_TABLES)
}

/// The length of the blocks at the start of `source` that no further text can change.
pub(super) fn settled(source: &str) -> usize {
    let line_start = |end: usize| source[..end].rfind('\n').map_or(0, |newline| newline + 1);
    let (mut depth, mut last_block) = (0, 0);
    for (event, range) in parse(&source[..line_start(source.len())]).into_offset_iter() {
        if depth == 0 {
            last_block = range.start;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    line_start(last_block)
}

/// Text is sanitized after parsing, since `&#27;` parses to an escape character.
pub(super) fn render(source: &str, width: usize) -> Vec<String> {
    let (mut page, mut events) = (Page { width, ..Page::default() }, parse(source));
    events.by_ref().for_each(|event| page.add(event));
    page.flush();
    // Print reference definitions, since links that use them may have been printed before they arrived.
    let mut references: Vec<_> = events.reference_definitions().iter().collect();
    references.sort_by_key(|(_, target)| target.span.start);
    let references =
        references.iter().map(|(label, target)| one_line(&format!("[{label}]: {}", target.dest)));
    page.lines.extend(references);
    page.lines
}

#[derive(Default)]
struct Page {
    width: usize,
    lines: Vec<String>,
    /// The paragraph or cell so far, styled.
    run: String,
    looks: Vec<Style>,
    /// For each open quote or list item, the prefix of its next line and that of later lines.
    margins: Vec<(String, String)>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    /// Each open link's target, and where its text starts in `run`.
    links: Vec<(String, usize)>,
    rows: Vec<Vec<String>>,
    code: Option<String>,
}

impl Page {
    fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => match &mut self.code {
                Some(code) => code.push_str(&text),
                None => self.write(&text, &self.look()),
            },
            Event::Code(code) if colors_enabled() => self.write(&code, &self.look().cyan()),
            Event::Code(code) => self.write(&format!("`{code}`"), &Style::new()),
            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::Rule => {
                self.start_block();
                self.write(&"─".repeat(self.width.min(40)), &Style::new().dim());
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis => self.looks.push(self.look().italic()),
            Tag::Strong => self.looks.push(self.look().bold()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.run.len()));
            }
            Tag::Heading { level, .. } => {
                self.start_block();
                self.looks.push(Style::new().bold().magenta());
                self.write(&format!("{} ", "#".repeat(level as usize)), &self.look());
            }
            Tag::BlockQuote(_) => {
                self.start_block();
                let bar = style("│ ").dim().to_string();
                self.margins.push((bar.clone(), bar));
            }
            Tag::CodeBlock(_) => {
                self.start_block();
                self.code = Some(String::new());
            }
            Tag::List(first) => {
                self.start_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let mark =
                    number.map_or("• ".into(), |next| format!("{}. ", std::mem::replace(next, *next + 1)));
                let indent = " ".repeat(measure_text_width(&mark));
                self.margins.push((mark, indent));
            }
            Tag::TableHead => {
                self.looks.push(Style::new().bold());
                self.rows.push(Vec::new());
            }
            Tag::TableRow => self.rows.push(Vec::new()),
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.start_block(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Heading(_) | TagEnd::TableHead => {
                self.looks.pop();
            }
            TagEnd::Link | TagEnd::Image => {
                let (target, start) = self.links.pop().unwrap_or_default();
                if console::strip_ansi_codes(self.run.get(start..).unwrap_or_default()) != target {
                    self.write(&format!(" ({target})"), &Style::new().dim());
                }
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.flush();
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::CodeBlock => {
                // The terminal folds long lines, so that they are copied whole.
                for line in sanitize(&self.code.take().unwrap_or_default()).lines() {
                    let lead = self.lead();
                    self.lines.push(format!("{lead}  {}", style(line).cyan()));
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.run);
                self.rows.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.table(),
            _ => {}
        }
    }

    fn look(&self) -> Style {
        self.looks.last().cloned().unwrap_or_default()
    }

    /// Styles each word separately, so that a style does not leak into the next line's margin.
    fn write(&mut self, text: &str, look: &Style) {
        let paint =
            |word: &str| if word.is_empty() { String::new() } else { look.apply_to(word).to_string() };
        self.run += &sanitize(text).split(' ').map(paint).collect::<Vec<_>>().join(" ");
    }

    /// The margin of the next line. An item's mark is used once.
    fn lead(&mut self) -> String {
        self.margins.iter_mut().map(|(next, later)| std::mem::replace(next, later.clone())).collect()
    }

    fn flush(&mut self) {
        let run = std::mem::take(&mut self.run);
        if !run.is_empty() {
            let (lead, indent) = (self.lead(), self.lead());
            self.lines.extend(wrap(run.trim_end(), self.width, &lead, &indent));
        }
    }

    fn start_block(&mut self) {
        self.flush();
        if self.margins.is_empty() && !self.lines.is_empty() {
            self.lines.push(String::new());
        }
    }

    /// Columns if they fit; if not, each row as a group of `heading: cell` lines.
    fn table(&mut self) {
        let (rows, lead) = (std::mem::take(&mut self.rows), self.lead());
        let Some((head, body)) = rows.split_first() else { return };
        let widest = |at| {
            rows.iter().filter_map(|row| row.get(at)).map(|cell: &String| measure_text_width(cell)).max()
        };
        let widths: Vec<usize> = (0..head.len()).filter_map(widest).collect();
        let total = measure_text_width(&lead) + widths.iter().map(|width| width + 2).sum::<usize>();
        if total > self.width + 2 && !body.is_empty() {
            for (index, row) in body.iter().enumerate() {
                self.lines.extend((index > 0).then(String::new));
                for (heading, cell) in head.iter().zip(row) {
                    self.lines.extend(wrap(
                        &format!("{heading}: {cell}"),
                        self.width,
                        &lead,
                        &format!("{lead}  "),
                    ));
                }
            }
            return;
        }
        let rule: Vec<_> = widths.iter().map(|width| style("─".repeat(*width)).dim().to_string()).collect();
        for row in [head, &rule].into_iter().chain(body) {
            let cells =
                row.iter().zip(&widths).map(|(cell, width)| pad_str(cell, *width, Alignment::Left, None));
            self.lines.push(format!("{lead}{}", cells.collect::<Vec<_>>().join("  ").trim_end()));
        }
    }
}
