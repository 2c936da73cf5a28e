//! The line editor. It blocks, so it reads on a thread while agents and their jobs go on.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use console::{Term, measure_text_width, style};
use parking_lot::Mutex;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Cmd, CompletionType, Config, ExternalPrinter, KeyCode, KeyEvent, Modifiers};
use tokio::task::JoinHandle;

use super::completion::{LineHelper, Menu, Phase, Shared};
use super::paste;
use super::screen::width;
use crate::base::Environment;
use crate::cli::Error;
use crate::cli::terminal::sanitize;
use crate::sandbox::terminal::interrupt_line_editor;

const HISTORY_LINES: usize = 1000;
const ESCAPE: KeyEvent = KeyEvent(KeyCode::Esc, Modifiers::NONE);
const ESCAPE_WAIT_MS: u16 = 50;

type Lines = rustyline::Editor<LineHelper, FileHistory>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Message,
    /// An answer to a question or approval, which is not saved in the history.
    Answer,
}

pub(super) enum Input {
    Line(String),
    Interrupted {
        was_blank: bool,
    },
    End,
    /// qdsh withdrew the prompt before the user finished.
    Withdrawn,
}

pub(super) struct Editor {
    lines: Arc<Mutex<Lines>>,
    shared: Arc<Mutex<Shared>>,
    env: Arc<Environment>,
    prompt: String,
    reading: Option<JoinHandle<rustyline::Result<String>>>,
    /// While it has a printer, rustyline notices a signal whichever thread receives it.
    _printer: Box<dyn ExternalPrinter>,
}

fn history_file(env: &Environment) -> PathBuf {
    env.home.state().join("history")
}

fn add_to_history(lines: &mut Lines, env: &Environment, line: &str) {
    let history = history_file(env);
    let mut add = || {
        if lines.add_history_entry(line)? {
            std::fs::create_dir_all(env.home.state())?;
            lines.append_history(&history)?;
        }
        Ok::<_, ReadlineError>(())
    };
    if let Err(error) = add() {
        env.warnings.warn(format!("cannot write {}: {error}", history.display()));
    }
}

impl Editor {
    pub(super) fn new(env: &Arc<Environment>) -> Result<Self, Error> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .completion_show_all_if_ambiguous(true)
            .history_ignore_space(true)
            // Without it, a spare Escape would swallow the next key.
            .keyseq_timeout(Some(ESCAPE_WAIT_MS))
            .max_history_size(HISTORY_LINES);
        let mut lines = config
            .and_then(|config| rustyline::Editor::with_config(config.build()))
            .map_err(io::Error::other)?;
        let shared = Arc::<Mutex<Shared>>::default();
        lines.set_helper(Some(LineHelper(shared.clone())));
        for (key, handler) in paste::bindings() {
            lines.bind_sequence(key, handler);
        }
        let history = history_file(env);
        if history.exists()
            && let Err(error) = lines.load_history(&history)
        {
            env.warnings.warn(format!("cannot read {}: {error}", history.display()));
        }
        let _printer = Box::new(lines.create_external_printer().map_err(|error| {
            let term = env.var("TERM").unwrap_or_default();
            Error::usage(format!(
                "cannot edit a line in this terminal (TERM={term}): {error}\n  fix: use another, or: qdsh headless TASK"
            ))
        })?);
        let lines = Arc::new(Mutex::new(lines));
        Ok(Self { lines, shared, env: env.clone(), prompt: String::new(), reading: None, _printer })
    }

    pub(super) fn offer(&self, menu: Menu) {
        self.shared.lock().menu = menu;
    }

    /// Adds a line that was not typed at the prompt to the history.
    pub(super) fn remember(&self, line: &str) {
        if let Some(mut lines) = self.lines.try_lock() {
            add_to_history(&mut lines, &self.env, &sanitize(line));
        }
    }

    /// Shows the prompt and starts reading, unless an earlier read could not be withdrawn and is still running.
    pub(super) fn begin(&mut self, prompt: &str, purpose: Purpose, draft: String, status: Option<String>) {
        if self.reading.is_some() {
            return;
        }
        prompt.clone_into(&mut self.prompt);
        self.shared.lock().reset(status);
        let (lines, shared, env) = (self.lines.clone(), self.shared.clone(), self.env.clone());
        let prompt = (prompt.to_owned(), style(prompt).cyan().bold().to_string());
        self.reading = Some(tokio::task::spawn_blocking(move || {
            let mut lines = lines.lock();
            // A question is part of a turn, which Escape stops.
            lines.bind_sequence(ESCAPE, if purpose == Purpose::Answer { Cmd::Interrupt } else { Cmd::Noop });
            let read = lines.readline_with_initial(&prompt, (&draft, ""));
            shared.lock().phase = Phase::Over;
            let line = shared.lock().without_continuations(&read?);
            if purpose == Purpose::Message {
                add_to_history(&mut lines, &env, &line);
            }
            Ok(line)
        }));
    }

    /// Waits for the read that has begun. Dropping the future loses nothing.
    pub(super) async fn input(&mut self) -> io::Result<Input> {
        let Some(reading) = &mut self.reading else { return Ok(Input::Withdrawn) };
        let read = reading.await;
        self.reading = None;
        match read? {
            Ok(line) => Ok(Input::Line(line)),
            Err(ReadlineError::Eof) => Ok(Input::End),
            Err(ReadlineError::Interrupted) => {
                let shared = self.shared.lock();
                if shared.status.is_some() {
                    // rustyline leaves its hint on the screen.
                    let _ = Term::stdout().clear_last_lines(1);
                }
                Ok(Input::Interrupted { was_blank: shared.line.is_empty() })
            }
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                self.env.warnings.warn("the terminal sent text that is not UTF-8; set its encoding to UTF-8");
                Ok(Input::Interrupted { was_blank: false })
            }
            Err(error) => Err(io::Error::other(format!("cannot read from the terminal: {error}"))),
        }
    }

    /// Takes the prompt off the screen, and gives what had been typed at it. The user may finish first.
    pub(super) async fn withdraw(&mut self) -> (Input, String) {
        // Giving up loses the draft, so even a thread that a busy machine holds up must have time to stop.
        const ATTEMPTS: usize = 1000;
        for _ in 0..ATTEMPTS {
            self.interrupt();
            match tokio::time::timeout(Duration::from_millis(10), self.input()).await {
                Ok(Ok(Input::Interrupted { .. })) => {
                    let draft = self.shared.lock().line.clone();
                    let shown = format!("{}{draft}", self.prompt);
                    let rows = shown.split('\n').map(|line| measure_text_width(line) / width() + 1);
                    let _ = Term::stdout().clear_last_lines(rows.sum());
                    return (Input::Withdrawn, draft);
                }
                Ok(input) => return (input.unwrap_or(Input::End), String::new()),
                Err(_) => {}
            }
        }
        (Input::Withdrawn, String::new())
    }

    /// Ends the read from outside, which is safe only while the line is being edited.
    fn interrupt(&self) {
        let mut shared = self.shared.lock();
        if shared.phase == Phase::Editing {
            shared.phase = Phase::Over;
            interrupt_line_editor();
        }
    }
}
