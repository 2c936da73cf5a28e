//! `qdsh session import`: copies the sessions that dsh has stored.

use std::path::PathBuf;

use strum::IntoEnumIterator;

use super::terminal;
use super::{App, Error, Exit};
use crate::base::Problem;
use crate::services::defaults::DefaultModel;
use crate::session::import::{Importer, Outcome, Report, find};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Logs, or folders to search for logs [default: $DSH_HOME/sessions]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print a JSON array, with what became of each log
    #[arg(long)]
    json: bool,
}

pub(super) fn run(app: &App, Args { mut paths, json }: Args) -> Result<Exit, Error> {
    if let Some(missing) = paths.iter().find(|path| !path.exists()) {
        return Err(Error::usage(format!("there is no file or folder {}", missing.display())));
    }
    let (is_default, default) = (paths.is_empty(), app.env.home.root().join("sessions"));
    paths.extend((is_default && default.exists()).then(|| default.clone()));
    let (families, mut reports) = find(&app.env.home, &paths);
    if families.is_empty() && reports.is_empty() {
        if !is_default {
            let problem = Problem::new("there are no logs of dsh there")
                .fix("name a folder that has files such as session.v4.jsonl.zstd below it, or name one log");
            return Err(problem.into());
        }
        app.terminal.say(&format!("dsh has stored no sessions in {}", default.display()));
    }
    reports.iter().try_for_each(|report| tell(app, report, json))?;
    if !families.is_empty() {
        let importer = Importer::new(&app.env, DefaultModel::default().route())?;
        for family in families.iter().take_while(|_| !app.interrupt.is_cancelled()) {
            let imported = importer.import(family);
            imported.iter().try_for_each(|report| tell(app, report, json))?;
            reports.extend(imported);
        }
    }
    if json {
        terminal::print(&format!("{:#}", serde_json::json!(reports)))?;
    }
    let count = |outcome: Outcome| reports.iter().filter(|report| report.outcome == outcome).count();
    let counts = Outcome::iter().filter(|outcome| count(*outcome) > 0);
    let counts: Vec<_> = counts.map(|outcome| format!("{} {outcome}", count(outcome))).collect();
    if !counts.is_empty() {
        app.terminal.say(&counts.join(", "));
    }
    Ok(match count(Outcome::Failed) {
        _ if app.interrupt.is_cancelled() => Exit::Interrupted,
        0 => Exit::Done,
        _ => Exit::Failed,
    })
}

fn tell(app: &App, report: &Report, json: bool) -> std::io::Result<()> {
    let Report { path, outcome, id, parent, warnings, error } = report;
    error.iter().for_each(|error| app.terminal.say(&format!("error: {error}")));
    warnings.iter().for_each(|warning| app.terminal.say(&format!("warning: {path}: {warning}")));
    let Some(id) = id.as_ref().filter(|_| !json && *outcome != Outcome::Unchanged) else { return Ok(()) };
    let remark = match (parent, outcome) {
        (Some(parent), _) => format!(", a subagent of {parent}"),
        (None, Outcome::Forked) => ", since the original and its earlier copy have both gone on".to_owned(),
        (None, _) => String::new(),
    };
    terminal::print(&format!("{outcome} {id}{remark}"))
}
