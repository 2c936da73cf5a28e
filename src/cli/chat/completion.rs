//! The rustyline helper: completions, hints, and whether a line is finished.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use console::style;
use parking_lot::Mutex;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use crate::cli::terminal::one_line;
use crate::serve::{complete_mention, mention_at_end};
use crate::services::commands::Usage;

#[derive(Default)]
pub(super) struct Menu {
    pub commands: Vec<Usage>,
    pub models: Vec<String>,
    pub presets: Vec<String>,
    pub workspace: PathBuf,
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
    /// The line under the prompt.
    pub status: Option<String>,
    /// The lines that were ended with a backslash and Enter. Pasted ones keep their backslashes.
    continued: Vec<String>,
}

impl Shared {
    pub(super) fn reset(&mut self, status: Option<String>) {
        *self = Self { menu: std::mem::take(&mut self.menu), status, ..Self::default() };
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
        let (start, mut found) = self.candidates(&line[..end])?;
        found.retain(|pair| !pair.replacement.contains(char::is_control));
        // The list is printed over the status line, so each entry clears the rest of its row.
        found.iter_mut().for_each(|pair| pair.display.push_str("\x1b[K"));
        Ok((start, found))
    }
}

impl LineHelper {
    fn candidates(&self, typed: &str) -> rustyline::Result<(usize, Vec<Pair>)> {
        if let Some(path) = mention_at_end(typed) {
            let workspace = self.0.lock().menu.workspace.clone();
            let (start, mentions) = (typed.len() - path.len() - 1, complete_mention(&workspace, path));
            let is_only = mentions.len() == 1;
            let pairs = mentions.into_iter().map(|mention| {
                let replacement = match mention.ends_with('/') {
                    false if is_only => format!("{mention} "),
                    // The start that several matches by name share might drop what was typed.
                    _ if !is_only && !mention.starts_with(&typed[start..]) => typed[start..].to_owned(),
                    _ => mention.clone(),
                };
                Pair { replacement, display: mention }
            });
            return Ok((start, pairs.collect()));
        }
        let menu = &self.0.lock().menu;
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
        let found: Vec<_> =
            named.map(|name| Pair { replacement: format!("{name} "), display: name }).collect();
        if !found.is_empty() {
            return Ok((before.len(), found));
        }
        let (offset, paths) = FilenameCompleter::new().complete_path(word, word.len())?;
        Ok((before.len() + offset, paths))
    }
}

/// A command's arguments, and the status line. Unlike a `String` hint, the right arrow does not insert it.
pub(super) struct Help(String);

impl Hint for Help {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for LineHelper {
    type Hint = Help;

    /// It is called whenever the line is drawn, which is also how we learn what the line holds.
    fn hint(&self, line: &str, _: usize, _: &Context<'_>) -> Option<Help> {
        let shared = &mut *self.0.lock();
        line.clone_into(&mut shared.line);
        if shared.phase == Phase::Starting {
            shared.phase = Phase::Editing;
        }
        let name = line.strip_prefix('/').and_then(|rest| rest.strip_suffix(' '));
        let usage = shared.menu.commands.iter().find(|usage| Some(usage.name.as_str()) == name);
        let arguments = usage.map(|usage| one_line(&usage.hint)).unwrap_or_default();
        Some(Help(format!("{arguments}\n{}", shared.status.as_ref()?)))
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
