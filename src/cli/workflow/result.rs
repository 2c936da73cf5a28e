//! What a run prints when it ends, and its exit status.

use std::sync::Arc;

use serde_json::Value;

use super::gates::Gates;
use super::input::quoted;
use crate::base::SourceFile;
use crate::cli::terminal::{self, one_line};
use crate::cli::{App, Error, Exit, table};
use crate::workflow::{Folder, Outcome, Stop};

#[derive(clap::Args)]
pub(super) struct ResultFlags {
    /// Print a result that is a text as it is, without JSON's quotes
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    pub gates: Gates,
}

impl ResultFlags {
    /// The flags for the attempt that is about to start in `folder`. Refuses those that it could not honour.
    pub(super) fn prepare(&self, folder: &Folder) -> Result<Self, Error> {
        Ok(Self { raw: self.raw, gates: self.gates.prepare(folder)? })
    }

    pub(super) fn print(&self, result: &Value) -> Result<(), Error> {
        match result.as_str().filter(|_| self.raw) {
            Some(text) => terminal::print(text.strip_suffix('\n').unwrap_or(text))?,
            None => terminal::print(&format!("{result:#}"))?,
        }
        Ok(())
    }
}

/// Prints the run's summary on stderr, and its result on stdout.
pub(super) fn conclude(
    app: &App,
    file: &Arc<SourceFile>,
    outcome: Outcome,
    flags: &ResultFlags,
) -> Result<Exit, Error> {
    // The run remembers its gates, but not how to print.
    let kept = if flags.raw { " --raw" } else { "" };
    // Before its first child, a built-in script can only have refused its arguments, which a resume would keep.
    let is_refused =
        file.path.is_none() && outcome.summary.ended() == 0 && matches!(outcome.result, Err(Stop::Script(_)));
    let resume =
        outcome.resume_command().filter(|_| !is_refused).map(|command| format!("to go on: {command}{kept}"));
    let breach = flags.gates.apply(app, &outcome);
    let Outcome { result, summary } = outcome;
    for (label, branch) in &summary.branches {
        app.terminal.say(&format!("branch: {}: {branch}", one_line(label)));
    }
    for (label, note) in &summary.notes {
        app.terminal.say(&one_line(&format!("note: {label}: {note}")));
    }
    for failed in &summary.failed {
        app.terminal.say(&table::failure(
            &failed.label,
            &failed.cause,
            &failed.remarks,
            failed.transcript.as_deref(),
        ));
    }
    for group in summary.throws.failures() {
        app.terminal.say(&one_line(&format!("failed: {group}")));
    }
    let is_partial = summary.has_failures();
    app.terminal.say(&format!("{}; {}", summary.counts(), summary.tokens()));
    summary.landing().iter().for_each(|line| app.terminal.say(line));
    let is_unreported = |error: &String| !result.as_ref().is_err_and(|stop| stop.to_string() == *error);
    if let Some(error) = summary.unrecorded.map(|error| error.to_string()).filter(is_unreported) {
        app.env.warnings.warn(error);
    }
    let value = result.map_err(|stop| {
        let (exit, cause) = match stop {
            Stop::Cancelled => (Exit::Interrupted, stop.to_string()),
            Stop::Script(fault) => (Exit::Failed, quoted(file, fault).to_string()),
            _ => (Exit::Failed, stop.to_string()),
        };
        Error::new(exit, [cause].into_iter().chain(resume.clone()).collect::<Vec<_>>().join("\n"))
    })?;
    resume.iter().for_each(|line| app.terminal.say(line));
    flags.print(&value)?;
    // A job that tolerates a partial run must still fail on a finding.
    if let Some(breach) = breach? {
        return Err(Error::new(Exit::Findings, breach));
    }
    Ok(if is_partial { Exit::Partial } else { Exit::Done })
}
