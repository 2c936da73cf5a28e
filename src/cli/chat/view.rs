//! Renders a conversation's updates in the terminal.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use console::{Style, style};
use indexmap::IndexMap;
use serde_json::Value;

use super::footer::Footer;
use super::keyboard::TICK;
use super::screen::{Screen, fit, styled, width};
use super::{calls, markdown};
use crate::cli::terminal::{one_line, sanitize};
use crate::llm::Message;
use crate::serve::{CallCard, Card, PartialReply, USER_SHELL, Update};
use crate::services::fs::FileDiff;
use crate::session::{Body, Event, TurnEnd};

/// Of each file in `/diff`.
const DIFF_LINES: usize = 500;
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

pub(super) struct View {
    pub screen: Screen,
    /// The parts of the current reply that are still being redrawn.
    text: String,
    reasoning: String,
    /// Whether any of the current reply was streamed.
    streamed: bool,
    /// The calls that have no result yet, by id.
    calls: IndexMap<String, CallCard>,
    /// The last lines that were seen of each running command.
    outputs: BTreeMap<String, String>,
    /// The ids of the messages that were not typed at the prompt. Each is printed when the model reads it.
    pub unshown: HashSet<String>,
    /// A new task list, to go under the call that wrote it.
    todos: Vec<String>,
    busy_since: Option<Instant>,
}

impl View {
    pub(super) fn new(screen: Screen) -> Self {
        let (text, reasoning, calls, outputs, unshown, todos) = Default::default();
        Self { screen, text, reasoning, streamed: false, calls, outputs, unshown, todos, busy_since: None }
    }

    /// Shows a stored session from the user's last message on.
    pub(super) fn show_history(&mut self, events: &[Arc<Event>]) {
        let last = events.iter().enumerate().rev().find_map(|(index, event)| match &event.body {
            Body::User(message) if message.source.is_user() => Some((index, message)),
            _ => None,
        });
        let Some((index, message)) = last else { return };
        self.echo(&message.text());
        events[index..].iter().for_each(|event| self.event(event));
    }

    /// Prints a line of the user's as the prompt would have left it.
    pub(super) fn echo(&mut self, text: &str) {
        self.screen.gap();
        self.screen.wrapped(&style("> ").cyan().bold().to_string(), &sanitize(text));
        self.screen.gap();
    }

    pub(super) fn show_diffs(&mut self, files: &[FileDiff], note: &str) {
        for FileDiff { path, diff, added, removed } in files {
            self.screen.wrapped("", &format!("{} +{added} -{removed}", style(one_line(path)).bold()));
            self.screen.print(calls::diff(diff, DIFF_LINES));
        }
        self.screen.note(note);
    }

    pub(super) fn show(&mut self, update: &Update) {
        match update {
            Update::Event(event) => self.event(event),
            Update::Text(piece) => {
                self.streamed = true;
                self.print_reasoning(self.reasoning.len());
                self.text.push_str(piece);
            }
            Update::Reasoning(piece) => {
                self.streamed = true;
                self.reasoning.push_str(piece);
            }
            Update::Retry(_) => self.end_reply(),
            Update::Wait(wait) => self.warn(&format!("retrying: {wait}")),
            Update::Status(_) | Update::Asked(_) | Update::Settled(_) => {}
        }
    }

    /// Prints what has become final, and draws the rest below it. `outputs` are those of the running commands.
    pub(super) fn redraw(&mut self, outputs: BTreeMap<String, String>, footer: &Footer<'_>) {
        self.outputs.extend(outputs);
        self.print_reasoning(self.reasoning.trim_end().rfind('\n').map_or(0, |end| end + 1));
        self.print_text(markdown::settled(&self.text));
        let mut live = thoughts(self.reasoning.trim_end());
        if !self.text.trim().is_empty() {
            self.screen.gap();
            live.extend(markdown::render(&self.text, width()));
        }
        let elapsed = self.busy_since.get_or_insert_with(Instant::now).elapsed();
        let spinner = style(SPINNER[(elapsed.div_duration_f32(2 * TICK) as usize) % SPINNER.len()]).cyan();
        for (id, call) in &self.calls {
            live.push(format!("{spinner} {}", calls::heading(call, None)));
            live.extend(self.outputs.get(id).into_iter().flat_map(|tail| calls::output(tail)));
        }
        let mark = if self.calls.is_empty() { spinner.to_string() } else { " ".to_owned() };
        live.extend(footer.lines(&mark, elapsed));
        self.screen.set_live(&live);
    }

    /// Finishes the reply and removes the spinner, once the agent is idle.
    pub(super) fn rest(&mut self) {
        self.end_reply();
        self.screen.clear_live();
        self.busy_since = None;
    }

    fn print_reasoning(&mut self, end: usize) {
        let done: String = self.reasoning.drain(..end).collect();
        self.screen.print(thoughts(done.strip_suffix('\n').unwrap_or(&done)));
    }

    fn print_text(&mut self, end: usize) {
        let lines = markdown::render(self.text.drain(..end).as_str(), width());
        if !lines.is_empty() {
            self.screen.gap();
            self.screen.print(lines);
            self.screen.gap();
        }
    }

    fn end_reply(&mut self) {
        self.print_reasoning(self.reasoning.len());
        self.print_text(self.text.len());
        self.streamed = false;
    }

    pub(super) fn warn(&mut self, text: &str) {
        self.screen.print(styled(text, "", &Style::new().yellow()));
    }

    fn event(&mut self, event: &Event) {
        if let Some(card) = Card::of(event) {
            return self.card(card);
        }
        match &event.body {
            Body::Other { kind, .. } if kind == "compaction/summary" => {
                self.screen.note("• Earlier messages were replaced with a summary.");
            }
            _ if event.replaces.is_some() => {}
            Body::User(message) if self.unshown.remove(&message.id) => self.echo(&message.text()),
            Body::User(message) => self.notice(message),
            Body::Assistant(reply) => {
                if !self.streamed {
                    PartialReply { text: self.text, reasoning: self.reasoning } =
                        PartialReply::of(&reply.message.content);
                }
                self.end_reply();
            }
            Body::Other { kind, data } if kind == "todo/write" => {
                let todos = data.get("todos").and_then(Value::as_array);
                self.todos = todos.into_iter().flatten().map(calls::todo).collect();
            }
            Body::TurnEnd(ended) => {
                self.end_reply();
                self.calls.retain(|_, call| call.by_user);
                match ended.reason.clone().into_result() {
                    Ok(()) => {}
                    Err(_) if ended.reason == TurnEnd::Aborted => self.warn("Stopped."),
                    Err(failure) => self.screen.error(&failure.message),
                }
            }
            _ => {}
        }
    }

    /// Shows what is attached, and why the agent continues without a user message. Other injected context is not shown.
    fn notice(&mut self, message: &Message) {
        let detail = |name| message.source.details.get(name);
        let text = match (detail("round"), detail("form").and_then(Value::as_str)) {
            // Its call has been shown.
            _ if message.source.kind == USER_SHELL => return,
            (Some(round), _) => format!("Goal, round {round}"),
            (None, Some("notice" | "relay")) => {
                detail("summary").and_then(Value::as_str).map_or_else(|| message.text(), str::to_owned)
            }
            _ if message.source.kind == "attachment" => {
                detail("summary").and_then(Value::as_str).unwrap_or_default().to_owned()
            }
            _ => return,
        };
        self.screen.note(&fit(&format!("• {}", one_line(&text)), width()));
    }

    fn card(&mut self, card: Card) {
        match card {
            Card::Call(call) => drop(self.calls.insert(call.id.clone(), call)),
            Card::Run(run) => {
                self.screen.print(calls::run(&run));
                // The detail is the script, which is now on the screen.
                self.calls.entry(run.id).and_modify(|call| call.detail = None);
            }
            Card::Result(mut result) => {
                // The result of a command that was stopped has none of its output.
                if let Some(seen) = self.outputs.remove(&result.id).filter(|_| result.tail.is_empty()) {
                    result.tail = seen;
                }
                let Some(call) = self.calls.shift_remove(&result.id) else { return };
                self.screen.print(calls::finished(&call, &result, std::mem::take(&mut self.todos)));
            }
        }
    }
}

fn thoughts(text: &str) -> Vec<String> {
    if text.trim().is_empty() { Vec::new() } else { styled(text, "┊ ", &Style::new().dim()) }
}
