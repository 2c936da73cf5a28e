//! `qdsh workflow show --markdown`: a short report, for a comment on a pull request.
//!
//! Text from a script or a model goes only into code spans and code blocks. Escaping would not do: a forge still turns
//! `@name`, `#12` and bare addresses into mentions and links.

use std::cmp::Reverse;

use indicatif::HumanCount;
use serde_json::Value;

use crate::base::{counted, shortened};
use crate::cli::table::{duration, word};
use crate::cli::terminal::{one_line, sanitize};
use crate::workflow::findings::{self, Finding};
use crate::workflow::{AgentStatus, Report, describe_counts, dollars};

/// The limits, in characters, keep the whole under the 65,536 that GitHub allows in a comment.
const SPAN_CHARS: usize = 500;
const FINDINGS_CHARS: usize = 40_000;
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
    match report.earlier_result {
        Some(earlier) => {
            Some(format!("Attempt {} had this result:\n\n{}", earlier.attempt, value(&earlier.value)))
        }
        None => report.status.has_returned().then(|| value(report.result)),
    }
}

fn value(result: &Value) -> String {
    match (findings::read(result), result.as_str()) {
        (Ok(found), _) => findings(found),
        (_, Some(text)) => block("text", text),
        _ => block("json", &format!("{result:#}")),
    }
}

fn findings(mut found: Vec<Finding>) -> String {
    if found.is_empty() {
        return "No findings.".to_owned();
    }
    found.sort_by_key(|finding| Reverse(finding.severity));
    let line = |Finding { file, line, severity, summary }: &Finding| {
        let place =
            file.as_ref().map(|file| line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")));
        let place = place.map(|place| format!(" in {}", span(&place))).unwrap_or_default();
        format!("**{severity}**{place}: {}", span(summary))
    };
    let lines: Vec<_> = found.iter().map(line).collect();
    format!("#### {}\n\n{}", counted(found.len(), "finding"), list(&lines, FINDINGS_CHARS))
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
    let agents = describe_counts(totals.agents, &states, throws);
    let (tokens, time) = (HumanCount(totals.tokens.total), duration(totals.duration_ms));
    let cost = totals.cost.map(|cost| format!(", {}", dollars(cost))).unwrap_or_default();
    format!("Run {}: {agents}; {tokens} tokens{cost}; {time}.", span(id))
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
    let text = shortened(&one_line(text), SPAN_CHARS);
    let fence = fence(&text, 1);
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn block(language: &str, text: &str) -> String {
    let text = shortened(&sanitize(text), RESULT_CHARS);
    let fence = fence(&text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// More backticks than `text` has in a row, so that it cannot close the fence.
fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}
