//! Writing to the user. Control characters from models, files and commands are shown, never obeyed.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use indicatif::MultiProgress;

#[derive(Clone)]
pub(super) struct Terminal {
    /// Hidden when stderr is not a terminal.
    pub bars: MultiProgress,
}

impl Terminal {
    pub(super) fn new() -> Self {
        Self { bars: MultiProgress::new() }
    }

    /// Writes a line to stderr, above any bars.
    pub(super) fn say(&self, text: &str) {
        let line = format!("{}\n", inert(text));
        write_above(&self.bars, io::stderr(), &line);
    }
}

pub(super) fn write_above(bars: &MultiProgress, mut stream: impl Write, text: &str) {
    // With the stream gone there is nobody to tell.
    let mut write = || drop(stream.write_all(text.as_bytes()));
    // A terminal that has hung up is one no more, and `suspend` panics if it cannot draw.
    if io::stderr().is_terminal() { bars.suspend(write) } else { write() }
}

/// Writes a result and a newline to stdout: exactly as it is for a program, inert for a person.
/// A reader that has gone away wanted no more, which is no error.
pub(super) fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { inert(text) } else { text.into() };
    match stdout.write_all(format!("{text}\n").as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::new(error.kind(), format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn inert(text: &str) -> Cow<'_, str> {
    let is_live = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_live) {
        return text.into();
    }
    let picture = |c: char| {
        char::from_u32(0x2400 + c as u32).filter(|_| c < ' ').unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    text.replace("\r\n", "\n").chars().map(|c| if is_live(c) { picture(c) } else { c }).collect()
}

/// `text` as one inert line.
pub(super) fn one_line(text: &str) -> String {
    inert(text).split_whitespace().collect::<Vec<_>>().join(" ")
}
