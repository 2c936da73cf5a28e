//! `qdsh workflow show`.

mod markdown;
mod summary;

use console::Alignment::{Left, Right};
use indicatif::HumanCount;

use crate::cli::table::{self, duration, word};
use crate::cli::terminal::{self, one_line};
use crate::cli::{App, Error, Exit};
use crate::workflow::{Agent, AgentStatus, Fold, Folder, Report, dollars};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The id of the run
    run: String,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Print the report as one web page that needs no other file
    #[arg(long, conflicts_with = "json")]
    html: bool,
    /// Print a short report in Markdown, for a comment on a pull request
    #[arg(long, conflicts_with_all = ["json", "html"])]
    markdown: bool,
}

pub(super) fn show(app: &App, flags: &Args) -> Result<Exit, Error> {
    let folder = Folder::find(&app.env.home, &flags.run)?;
    let (is_live, fold) = (folder.is_live(), Fold::read(&folder)?);
    let report = fold.report(is_live);
    if flags.json {
        terminal::print_with(|out| Ok(serde_json::to_writer_pretty(out, &report)?))?;
    } else if flags.html {
        terminal::print_with(|out| report.write_page(out))?;
    } else if flags.markdown {
        terminal::print(&markdown::comment(&report))?;
    } else {
        terminal::print(&text(&report))?;
    }
    Ok(Exit::Done)
}

/// What matters most comes last, where a terminal leaves it in view.
fn text(report: &Report) -> String {
    let logs = report.logs.iter().map(|line| format!("log: {}", line.text)).collect();
    let result = report.status.has_returned().then(|| format!("result: {:#}", report.result));
    let earlier = report
        .earlier_result
        .map(|earlier| format!("result of attempt {}: {:#}", earlier.attempt, earlier.value));
    let parts = [
        children(&report.agents),
        changes(&report.agents),
        logs,
        Vec::from_iter(earlier.or(result)),
        failures(report),
        summary::lines(report),
    ];
    let paragraphs: Vec<_> =
        parts.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect();
    terminal::sanitize(&paragraphs.join("\n\n")).into_owned()
}

fn children(agents: &[Agent]) -> Vec<String> {
    if agents.is_empty() {
        return Vec::new();
    }
    let columns = [
        ("LABEL", Left),
        ("PHASE", Left),
        ("STATUS", Left),
        ("TOKENS", Right),
        ("COST", Right),
        ("TIME", Right),
        ("MODEL", Left),
        ("TRANSCRIPT", Left),
    ];
    let row = |Agent { label, phase, replayed, work, .. }: &Agent| {
        let status = match work.status {
            _ if *replayed => "replayed".to_owned(),
            AgentStatus::Running if work.waiting => "landing".to_owned(),
            status => word(status),
        };
        let (tokens, time) = (
            (work.tokens.total > 0).then_some(HumanCount(work.tokens.total)),
            work.duration_ms.map(duration),
        );
        let tokens = tokens.map(|count| count.to_string());
        let file =
            work.transcript.as_ref().and_then(|path| path.file_name()).map(|name| name.display().to_string());
        let cost = tokens.is_some().then(|| work.cost.map_or_else(|| "?".to_owned(), dollars));
        let [tokens, cost, time, model, file] =
            [tokens, cost, time, work.model.clone(), file].map(Option::unwrap_or_default);
        [label.clone(), phase.clone(), status, tokens, cost, time, model, file]
    };
    let mut lines = table::lines(columns, agents.iter().map(row));
    let folder = agents.iter().find_map(|agent| agent.work.transcript.as_ref()?.parent());
    lines.extend(folder.map(|folder| format!("transcripts are in {}", folder.display())));
    let branch =
        |agent: &Agent| Some(format!("branch: {}: {}", one_line(&agent.label), agent.work.branch.as_ref()?));
    lines.extend(agents.iter().filter_map(branch));
    for Agent { label, work, .. } in agents.iter().filter(|agent| agent.work.status == AgentStatus::Completed)
    {
        lines.extend(work.remarks.iter().map(|note| one_line(&format!("note: {label}: {note}"))));
    }
    lines
}

/// The children that changed files or were checked.
fn changes(agents: &[Agent]) -> Vec<String> {
    let columns = [
        ("LABEL", Left),
        ("TRIES", Right),
        ("CHECK", Left),
        ("FILES", Right),
        ("LINES", Right),
        ("COMMIT", Left),
    ];
    let row = |Agent { label, work, .. }: &Agent| {
        let verdict =
            work.check.as_ref().map_or("", |check| if check.passed { "passed" } else { &check.status });
        let (change, state) = (&work.change, if work.landed { " landed" } else { "" });
        let commit = change.commit.as_ref().map(|commit| format!("{commit:.12}{state}")).unwrap_or_default();
        let lines = format!("+{} -{}", change.added, change.removed);
        [label.clone(), work.tries.to_string(), verdict.to_owned(), change.files.to_string(), lines, commit]
    };
    let mut rows =
        agents.iter().filter(|agent| agent.work.check.is_some() || agent.work.change.files > 0).peekable();
    if rows.peek().is_none() { Vec::new() } else { table::lines(columns, rows.map(row)) }
}

fn failures(report: &Report) -> Vec<String> {
    let failure = |Agent { label, work, .. }: &Agent| {
        table::failure(
            label,
            work.error.as_deref().unwrap_or_default(),
            &work.remarks,
            work.transcript.as_deref(),
        )
    };
    let children = report.agents.iter().filter(|agent| agent.work.status == AgentStatus::Failed).map(failure);
    let items = report.throws.failures().map(|group| one_line(&format!("failed: {group}")));
    children.chain(items).collect()
}
