//! What `qdsh workflow resume --dry-run` prints.

use indexmap::IndexMap;

use crate::base::{counted, first_few};
use crate::cli::terminal::one_line;
use crate::workflow::{Preview, Reason, dollars};

const SHOWN_LABELS: usize = 8;

pub(super) fn text(preview: &Preview) -> String {
    let mut lines = Vec::from_iter(preview.script_changed.then(|| "the script has changed".to_owned()));
    lines.push(format!("{} kept, at no cost", counted(preview.kept, "answer")));
    let mut by_reason = IndexMap::<_, Vec<&str>>::new();
    for rerun in &preview.will_run {
        by_reason.entry(rerun.reason).or_default().push(&rerun.child.label);
    }
    for (reason, labels) in by_reason {
        let why = match reason {
            Reason::Failed => "failed",
            Reason::Unfinished => "had not finished",
            Reason::NotStarted => "had not started",
            Reason::Changed => "has a new prompt or options",
            Reason::Outdated => "answered before a later change to files",
        };
        lines.push(format!("{} will run ({why}): {}", counted(labels.len(), "agent"), list(&labels)));
    }
    if !preview.may_run.is_empty() {
        let labels: Vec<_> = preview.may_run.iter().map(|child| child.label.as_str()).collect();
        let cost =
            preview.may_cost.map(|cost| format!(" ({} the last time)", dollars(cost))).unwrap_or_default();
        lines.push(format!("{} may run again{cost}: {}", counted(labels.len(), "agent"), list(&labels)));
        let why = "each follows one of those above, and runs again if that writes a file, runs a command or changes its prompt";
        lines.push(format!("  {why}"));
    }
    if !preview.will_run.is_empty() {
        lines.push("with the new answers, the script may ask for more".to_owned());
    }
    lines.extend(preview.error.as_ref().map(|error| format!("the script would fail: {}", one_line(error))));
    lines.join("\n")
}

fn list(labels: &[&str]) -> String {
    one_line(&first_few(labels, SHOWN_LABELS))
}
