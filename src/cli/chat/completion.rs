//! The rustyline helper: completions, hints, and whether a line is finished.

use std::borrow::Cow;
use std::sync::Arc;

use console::style;
use parking_lot::Mutex;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use crate::cli::terminal::one_line;
use crate::services::commands::Usage;

#[derive(Default)]
pub(super) struct Menu {
    pub commands: Vec<Usage>,
    pub models: Vec<String>,
    pub presets: Vec<String>,
}

#[derive(Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Starting,
    Editing,
    Over,
}

/// What the editor's thread and the chat both see.
#[derive(Default)]
pub(super) struct Shared {
    pub menu: Menu,
    pub phase: Phase,
    /// The text at the prompt.
    pub line: String,
    /// The lines that were ended with a backslash and Enter. Pasted ones keep their backslashes.
    continued: Vec<String>,
}

impl Shared {
    pub(super) fn reset(&mut self) {
        *self = Self { menu: std::mem::take(&mut self.menu), ..Self::default() };
    }

    pub(super) fn without_continuations(&self, text: &str) -> String {
        let lines = text.split('\n').map(|line| match line.strip_suffix('\\') {
            Some(bare) if self.continued.iter().any(|continued| continued == line) => bare,
            _ => line,
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

pub(super) struct LineHelper(pub Arc<Mutex<Shared>>);

impl Helper for LineHelper {}

impl Completer for LineHelper {
    type Candidate = Pair;

    fn complete(&self, line: &str, end: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let (typed, menu) = (&line[..end], &self.0.lock().menu);
        // Chinese prose has no spaces, so its punctuation starts a word too.
        let is_break = |c: char| c.is_whitespace() || "，。：；、（“`".contains(c);
        let (before, word) = typed.split_at(typed.trim_end_matches(|c| !is_break(c)).len());
        let names = match before {
            "" if word.starts_with('/') => {
                menu.commands.iter().map(|usage| format!("/{}", usage.name)).collect()
            }
            "/model " => menu.models.clone(),
            "/preset " => menu.presets.clone(),
            _ => Vec::new(),
        };
        let named = names.into_iter().filter(|name| name.starts_with(word));
        let mut found: Vec<_> =
            named.map(|name| Pair { replacement: format!("{name} "), display: name }).collect();
        let mut start = before.len();
        if found.is_empty() {
            let (offset, paths) = FilenameCompleter::new().complete_path(word, word.len())?;
            (start, found) = (start + offset, paths);
        }
        found.retain(|pair| !pair.replacement.contains(char::is_control));
        Ok((start, found))
    }
}

/// The hint for a command's arguments. Unlike a `String` hint, the right arrow does not insert it.
pub(super) struct Arguments(String);

impl Hint for Arguments {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for LineHelper {
    type Hint = Arguments;

    /// It is called whenever the line is drawn, which is also how we learn what the line holds.
    fn hint(&self, line: &str, _: usize, _: &Context<'_>) -> Option<Arguments> {
        let shared = &mut *self.0.lock();
        line.clone_into(&mut shared.line);
        if shared.phase == Phase::Starting {
            shared.phase = Phase::Editing;
        }
        let name = line.strip_prefix('/')?.strip_suffix(' ')?;
        let usage = shared.menu.commands.iter().find(|usage| usage.name == name)?;
        Some(Arguments(one_line(&usage.hint)))
    }
}

impl Highlighter for LineHelper {
    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        style(hint).dim().to_string().into()
    }
}

impl Validator for LineHelper {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let (shared, last) = (&mut *self.0.lock(), context.input().rsplit('\n').next().unwrap_or_default());
        if last.ends_with('\\') {
            shared.continued.push(last.to_owned());
            return Ok(ValidationResult::Incomplete);
        }
        shared.phase = Phase::Over;
        Ok(ValidationResult::Valid(None))
    }
}
