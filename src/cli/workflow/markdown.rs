//! `qdsh workflow show --markdown`: a short report, for a comment on a pull request.
//!
//! Text from a script or a model goes only into code spans and code blocks. Escaping would not do: a forge still turns
//! `@name`, `#12` and bare addresses into mentions and links.

use indicatif::HumanCount;

use crate::cli::table::{duration, word};
use crate::cli::terminal::{one_line, sanitize};
use crate::workflow::{AgentStatus, Report, counted};

/// The limits, in characters, keep the whole under the 65,536 that GitHub allows in a comment.
const SPAN_CHARS: usize = 500;
const FAILURES_CHARS: usize = 8_000;
const RESULT_CHARS: usize = 8_000;

pub(super) fn comment(report: &Report) -> String {
    let heading = format!("### {}: {}", span(report.name), word(report.status));
    let stop = report.error.map(|cause| format!("The run gave no result: {}", span(cause)));
    let landing = report.branch.as_ref().map(|branch| {
        format!("{} landed on {}.", counted(branch.landed, "commit"), span(&branch.options.name))
    });
    let paragraphs = [Some(heading), stop, result(report), failures(report), landing, Some(totals(report))];
    paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn result(report: &Report) -> Option<String> {
    report.status.has_returned().then(|| match report.result.as_str() {
        Some(text) => block("text", text),
        None => block("json", &format!("{:#}", report.result)),
    })
}

fn failures(report: &Report) -> Option<String> {
    let line = |label: &str, cause: &str| format!("{}: {}", span(label), span(cause));
    let children = report.agents.iter().filter(|agent| agent.work.status == AgentStatus::Failed);
    let children = children.map(|agent| line(&agent.label, agent.work.error.as_deref().unwrap_or_default()));
    let items = report.throws.failures().map(|group| line(&group.label(), &group.error));
    let lines: Vec<_> = items.chain(children).collect();
    (!lines.is_empty()).then(|| format!("#### Failures\n\n{}", list(&lines, FAILURES_CHARS)))
}

fn totals(Report { id, totals, throws, .. }: &Report) -> String {
    let states = [(totals.failed, "failed"), (totals.unfinished, "unfinished")];
    let states =
        states.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!(", {count} {state}"));
    let agents = counted(totals.agents, "agent") + &String::from_iter(states) + &throws.counts();
    let (tokens, time) = (HumanCount(totals.tokens.total), duration(totals.duration_ms));
    format!("Run {}: {agents}; {tokens} tokens; {time}.", span(id))
}

/// As many items as fit in `most_chars`, and the count of the rest.
fn list(items: &[String], most_chars: usize) -> String {
    let mut used = 0;
    let fits = |item: &&String| {
        used += item.chars().count();
        used <= most_chars
    };
    let mut lines: Vec<_> = items.iter().take_while(fits).map(|item| format!("- {item}")).collect();
    if lines.len() < items.len() {
        lines.push(format!("- and {} more", items.len() - lines.len()));
    }
    lines.join("\n")
}

fn span(text: &str) -> String {
    let text = cut(&one_line(text), SPAN_CHARS);
    let fence = fence(&text, 1);
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn block(language: &str, text: &str) -> String {
    let text = cut(&sanitize(text), RESULT_CHARS);
    let fence = fence(&text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// More backticks than `text` has in a row, so that it cannot close the fence.
fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn cut(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
