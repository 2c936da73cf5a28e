//! Renders a conversation's updates in the terminal.

use std::sync::Arc;
use std::time::Instant;

use console::{Style, style};
use indexmap::IndexMap;
use serde_json::Value;

use super::keyboard::TICK;
use super::markdown;
use super::screen::{Screen, fit, styled, width};
use crate::cli::terminal::{one_line, sanitize};
use crate::llm::{Block, Message};
use crate::serve::{CallSummary, Update};
use crate::session::{Body, Event, ToolResultEvent, TurnEnd};
use crate::workflow::counted;

const DIFF_LINES: usize = 60;
/// How the shell tools report a command that did not succeed.
const FAILURE_MARKERS: [&str; 4] = ["[exit code", "[timed out", "[killed by", "[shell killed"];
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];

pub(super) struct View {
    pub screen: Screen,
    /// The parts of the current reply that are still being redrawn.
    text: String,
    reasoning: String,
    /// Whether any of the current reply was streamed.
    streamed: bool,
    /// The line of each call that has no result yet, by its id.
    calls: IndexMap<String, String>,
    /// A new task list, to go under the call that wrote it.
    todos: Vec<String>,
    busy_since: Option<Instant>,
}

impl View {
    pub(super) fn new(screen: Screen) -> Self {
        let (text, reasoning, calls, todos) = Default::default();
        Self { screen, text, reasoning, streamed: false, calls, todos, busy_since: None }
    }

    /// Shows a stored session from the user's last message on.
    pub(super) fn show_history(&mut self, events: &[Arc<Event>]) {
        let last = events.iter().enumerate().rev().find_map(|(index, event)| match &event.body {
            Body::User(message) if message.source.is_user() => Some((index, message)),
            _ => None,
        });
        let Some((index, message)) = last else { return };
        self.screen.gap();
        self.screen.wrapped(&style("> ").cyan().bold().to_string(), &sanitize(&message.text()));
        self.screen.gap();
        events[index..].iter().for_each(|event| self.event(event));
    }

    pub(super) fn show(&mut self, update: &Update) {
        match update {
            Update::Event(event) => self.event(event),
            Update::Text(piece) => {
                self.streamed = true;
                self.add_text(piece);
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

    /// Prints what has become final, and draws the rest below it, with what the user is typing ahead.
    pub(super) fn redraw(&mut self, draft: &str) {
        self.print_reasoning(self.reasoning.trim_end().rfind('\n').map_or(0, |end| end + 1));
        self.print_text(markdown::settled(&self.text));
        let mut live = thoughts(self.reasoning.trim_end());
        if !self.text.trim().is_empty() {
            self.screen.gap();
            live.extend(markdown::render(&self.text, width()));
        }
        let elapsed = self.busy_since.get_or_insert_with(Instant::now).elapsed();
        let spinner = style(SPINNER[(elapsed.div_duration_f32(2 * TICK) as usize) % SPINNER.len()]).cyan();
        live.extend(self.calls.values().map(|call| format!("{spinner} {call}")));
        let status = style(format!("{}s · Ctrl-C stops", elapsed.as_secs())).dim();
        live.push(if self.calls.is_empty() { format!("{spinner} {status}") } else { format!("  {status}") });
        if !draft.is_empty() {
            live.push(format!("{} {}", style(">").dim(), one_line(draft)));
        }
        self.screen.set_live(&live);
    }

    /// Finishes the reply and removes the spinner, once the agent is idle.
    pub(super) fn rest(&mut self) {
        self.end_reply();
        self.screen.clear_live();
        self.busy_since = None;
    }

    pub(super) fn stopped(&mut self) {
        self.warn("Stopped.");
    }

    fn add_text(&mut self, piece: &str) {
        self.print_reasoning(self.reasoning.len());
        self.text.push_str(piece);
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

    fn warn(&mut self, text: &str) {
        self.screen.print(styled(text, "", &Style::new().yellow()));
    }

    fn event(&mut self, event: &Event) {
        match &event.body {
            Body::Other { kind, .. } if kind == "compaction/summary" => {
                self.screen.note("• Earlier messages were replaced with a summary.");
            }
            _ if event.replaces.is_some() => {}
            Body::User(message) => self.notice(message),
            Body::Assistant(reply) => {
                let unseen = if self.streamed { &[][..] } else { &reply.message.content };
                for block in unseen {
                    match block {
                        Block::Text { text } => self.add_text(text),
                        Block::Reasoning { text, .. } => self.reasoning.push_str(text),
                        Block::Image { .. } | Block::ToolCall(_) => {}
                    }
                }
                self.end_reply();
            }
            Body::Call(call) => {
                let card =
                    CallSummary::of(&call.name, &serde_json::from_str(&call.arguments).unwrap_or_default());
                let line = format!("{} {}", style(one_line(&call.name)).bold(), one_line(&card.subject));
                self.calls.insert(call.call_id.clone(), line.trim_end().to_owned());
            }
            Body::Result(result) => self.result(result),
            Body::Other { kind, data } if kind == "todo/write" => {
                let todos = data.get("todos").and_then(Value::as_array);
                self.todos = todos.into_iter().flatten().map(todo).collect();
            }
            Body::TurnEnd(ended) => {
                self.end_reply();
                self.calls.clear();
                match ended.reason.clone().into_result() {
                    Ok(()) => {}
                    Err(_) if ended.reason == TurnEnd::Aborted => self.stopped(),
                    Err(failure) => self.screen.error(&failure.message),
                }
            }
            _ => {}
        }
    }

    /// Shows why the agent continues without a user message. Other injected context is not shown.
    fn notice(&mut self, message: &Message) {
        let detail = |name| message.source.details.get(name);
        let text = match (detail("round"), detail("form").and_then(Value::as_str)) {
            (Some(round), _) => format!("Goal, round {round}"),
            (None, Some("notice" | "relay")) => {
                detail("summary").and_then(Value::as_str).map_or_else(|| message.text(), str::to_owned)
            }
            _ => return,
        };
        self.screen.note(&fit(&format!("• {}", one_line(&text)), width()));
    }

    fn result(&mut self, result: &ToolResultEvent) {
        let id = result.message.tool_call_id.as_deref().unwrap_or_default();
        let Some(call) = self.calls.shift_remove(id) else { return };
        let text = result.message.text();
        // A failed shell command is not a tool error, so look for its exit marker in the text.
        let exit =
            text.lines().rev().take(2).find(|line| FAILURE_MARKERS.iter().any(|end| line.starts_with(end)));
        let fault = if result.message.is_error { Some(text.as_str()) } else { exit };
        let mark = if fault.is_some() { style("✗").red() } else { style("✓").green() };
        let mut lines = vec![format!("{mark} {call}")];
        lines.extend(fault.map(|fault| format!("  {}", style(one_line(fault)).red())));
        lines.append(&mut self.todos);
        self.screen.print(lines.iter().map(|line| fit(line, width())));
        if let Some(changes) = result.meta.as_ref().and_then(|meta| meta["diff"].as_str()) {
            self.screen.print(diff(changes));
        }
    }
}

fn thoughts(text: &str) -> Vec<String> {
    if text.trim().is_empty() { Vec::new() } else { styled(text, "┊ ", &Style::new().dim()) }
}

fn todo(task: &Value) -> String {
    let (mark, look) = match task["status"].as_str() {
        Some("completed") => ("[x]", Style::new().dim()),
        Some("in_progress") => ("[>]", Style::new().cyan()),
        _ => ("[ ]", Style::new()),
    };
    look.apply_to(format!("  {mark} {}", one_line(task["content"].as_str().unwrap_or_default()))).to_string()
}

fn diff(changes: &str) -> Vec<String> {
    let changes = sanitize(changes);
    let coloured = changes.lines().take(DIFF_LINES).map(|line| match line.as_bytes().first() {
        Some(b'+') => style(line).green(),
        Some(b'-') => style(line).red(),
        Some(b'@') => style(line).cyan(),
        _ => style(line).dim(),
    });
    let mut lines: Vec<_> = coloured.map(|line| format!("  {line}")).collect();
    let more = changes.lines().count().saturating_sub(DIFF_LINES);
    if more > 0 {
        lines.push(style(format!("  … and {}", counted(more, "more line"))).dim().to_string());
    }
    lines
}
