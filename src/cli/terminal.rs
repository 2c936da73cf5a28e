//! Terminal output. Control characters from models, files and commands are replaced with visible symbols.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use indicatif::{MultiProgress, ProgressDrawTarget};
use parking_lot::Mutex;

use super::stderr::{self, Stderr};

#[derive(Clone)]
pub(super) struct Terminal {
    /// Hidden when stderr is not a terminal, and during a [`hold`](Self::hold).
    pub bars: MultiProgress,
    /// The lines that wait for the end of a hold.
    held: Arc<Mutex<Option<String>>>,
}

impl Terminal {
    pub(super) fn new() -> Self {
        Self { bars: MultiProgress::new(), held: Arc::default() }
    }

    /// Writes a line to stderr, above any bars.
    pub(super) fn say(&self, text: &str) {
        let line = format!("{}\n", sanitize(text));
        match &mut *self.held.lock() {
            Some(held) => held.push_str(&line),
            None => write_above(&self.bars, Stderr, &line),
        }
    }

    /// Whether bars can be drawn, now or after a hold.
    pub(super) fn has_bars(&self) -> bool {
        !self.bars.is_hidden() || (self.held.lock().is_some() && io::stderr().is_terminal())
    }

    /// Keeps bars and messages off the screen until the guard is dropped, since they would overwrite a prompt.
    pub(super) fn hold(&self) -> impl Drop + use<> {
        *self.held.lock() = Some(String::new());
        // It fails only once the terminal is gone.
        let _ = self.bars.clear();
        self.bars.set_draw_target(ProgressDrawTarget::hidden());
        scopeguard::guard(self.clone(), |terminal| {
            let held = terminal.held.lock().take().unwrap_or_default();
            write_above(&terminal.bars, Stderr, &held);
            terminal.bars.set_draw_target(ProgressDrawTarget::stderr());
        })
    }
}

pub(super) fn write_above(bars: &MultiProgress, mut stream: impl Write, text: &str) {
    // If the stream is closed, there is nowhere to report the error.
    let mut write = || drop(stream.write_all(text.as_bytes()));
    // After a hangup stderr is no longer a terminal, and `suspend` panics if it cannot draw.
    if io::stderr().is_terminal() { bars.suspend(write) } else { write() }
}

/// Writes a result and a newline to stdout: verbatim to a pipe or file, sanitized to a terminal.
/// A broken pipe is not an error.
pub(super) fn print(text: &str) -> io::Result<()> {
    stderr::drain_before_stdout();
    let mut stdout = io::stdout().lock();
    let text = if stdout.is_terminal() { sanitize(text) } else { text.into() };
    match stdout.write_all(format!("{text}\n").as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::new(error.kind(), format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// Like [`print`], for a result that may be too large to hold in memory.
pub(super) fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if io::stdout().is_terminal() {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        return print(&String::from_utf8_lossy(&bytes));
    }
    let mut stdout = io::BufWriter::new(io::stdout());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        Err(error) => Err(io::Error::new(error.kind(), format!("cannot write the result: {error}"))),
        Ok(()) => print(""),
    }
}

pub(super) fn sanitize(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let picture = |c: char| {
        char::from_u32(0x2400 + c as u32).filter(|_| c < ' ').unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    text.replace("\r\n", "\n").chars().map(|c| if is_unsafe(c) { picture(c) } else { c }).collect()
}

/// `text` sanitized and collapsed to one line.
pub(super) fn one_line(text: &str) -> String {
    sanitize(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn indented(text: &str) -> String {
    text.trim_start_matches('\n').lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}
