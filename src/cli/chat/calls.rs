//! The lines that show a tool call, its output and its diff.

use console::{Style, style};
use serde_json::Value;

use super::screen::{fit, styled, width};
use crate::base::counted;
use crate::cli::terminal::{one_line, sanitize};
use crate::serve::{CallCard, Kind, ResultCard, RunCard};

const DIFF_LINES: usize = 60;
const SCRIPT_LINES: usize = 60;
const DETAIL_LINES: usize = 12;
/// Of a `!command`, whose output the user has asked to see.
const OWN_OUTPUT_LINES: usize = 200;

/// `title` takes the place of the call's subject.
pub(super) fn heading(call: &CallCard, title: Option<&str>) -> String {
    let name = if call.by_user { "!".to_owned() } else { one_line(&call.tool) };
    let nesting = if call.parent.is_some() { "↳ " } else { "" };
    format!("{nesting}{} {}", style(name).bold(), one_line(title.unwrap_or(&call.subject)))
        .trim_end()
        .to_owned()
}

/// `notes` go under the heading.
pub(super) fn finished(call: &CallCard, result: &ResultCard, notes: Vec<String>) -> Vec<String> {
    let mark = if result.failed { style("✗").red() } else { style("✓").green() };
    let headings = [format!("{mark} {}", heading(call, result.title.as_deref()))].into_iter().chain(notes);
    let mut lines: Vec<_> = headings.map(|line| fit(&line, width())).collect();
    lines.extend(call.detail.iter().flat_map(|detail| source(detail, DETAIL_LINES)));
    if call.by_user {
        lines.extend(whole_output(result));
    } else if call.category == Kind::Execute || result.is_presented {
        lines.extend(output(&result.tail));
    }
    if let Some(failure) = &result.failure {
        lines.extend(styled(&fit(&one_line(failure), 3 * width()), "  ", &Style::new().red()));
    }
    let changes = result.diff.as_ref().or(call.diff.as_ref().filter(|_| !result.failed));
    lines.extend(changes.into_iter().flat_map(|changes| diff(changes, DIFF_LINES)));
    lines
}

/// A command's last lines, each cut to the window.
pub(super) fn output(tail: &str) -> Vec<String> {
    let line = |line: &str| fit(&format!("  │ {}", line.replace('\t', "    ")), width());
    sanitize(tail).lines().map(|text| style(line(text)).dim().to_string()).collect()
}

fn whole_output(result: &ResultCard) -> Vec<String> {
    let text = sanitize(&result.text);
    let all: Vec<_> = text.lines().collect();
    let (earlier, shown) = all.split_at(all.len().saturating_sub(OWN_OUTPUT_LINES));
    let note = format!("  … {}", counted(earlier.len(), "earlier line"));
    let note = (!earlier.is_empty()).then(|| style(note).dim().to_string());
    note.into_iter().chain(shown.iter().map(|line| format!("  {line}"))).collect()
}

pub(super) fn run(RunCard { run, name, script, .. }: &RunCard) -> Vec<String> {
    let mut lines = vec![fit(&format!("• {} {}", style("workflow").bold(), one_line(name)), width())];
    lines.extend(source(script, SCRIPT_LINES));
    lines.push(style("  To see the run:").dim().to_string());
    lines.push(format!("  qdsh workflow show {}", one_line(run)));
    lines
}

fn source(text: &str, most: usize) -> Vec<String> {
    let text = sanitize(text.trim_matches('\n'));
    let lines = text.lines().take(most).map(|line| style(format!("  {line}")).dim().to_string());
    lines.chain(more_than(most, &text)).collect()
}

pub(super) fn diff(changes: &str, most: usize) -> Vec<String> {
    let changes = sanitize(changes);
    let coloured = changes.lines().take(most).map(|line| match line.as_bytes().first() {
        Some(b'+') => style(line).green(),
        Some(b'-') => style(line).red(),
        Some(b'@') => style(line).cyan(),
        _ => style(line).dim(),
    });
    coloured.map(|line| format!("  {line}")).chain(more_than(most, &changes)).collect()
}

fn more_than(shown: usize, text: &str) -> Option<String> {
    let more = text.lines().count().saturating_sub(shown);
    (more > 0).then(|| style(format!("  … and {}", counted(more, "more line"))).dim().to_string())
}

pub(super) fn todo(task: &Value) -> String {
    let (mark, look) = match task["status"].as_str() {
        Some("completed") => ("[x]", Style::new().dim()),
        Some("in_progress") => ("[>]", Style::new().cyan()),
        _ => ("[ ]", Style::new()),
    };
    look.apply_to(format!("  {mark} {}", one_line(task["content"].as_str().unwrap_or_default()))).to_string()
}
