//! `qdsh workflow`: runs a script with no parent model.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::args::AgentFlags;
use super::{App, Error, Exit, progress, terminal};
use crate::config::{Position, Problem, SourceFile};
use crate::script::{Fault, Script};
use crate::workflow::{Limits, Outcome, Run, Stop, Summary, matching_files};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Run a script, and print what it returns as JSON
    #[command(after_help = "Example:\n  qdsh workflow run examples/audit.js --files 'src/**/*.rs'")]
    Run(RunArgs),
}

#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// The script
    file: PathBuf,
    /// The script's `args`
    #[arg(long, value_name = "JSON|@FILE")]
    args: Option<String>,
    /// Give the script the matching files as `args.files`; may be repeated
    #[arg(long, value_name = "GLOB", num_args = 1)]
    files: Vec<String>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    agent: AgentFlags,
}

#[derive(clap::Args)]
struct LimitFlags {
    /// Children at once [default: 16]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Children in all [default: 1000]
    #[arg(long, value_name = "N")]
    max_agents: Option<NonZeroUsize>,
}

impl LimitFlags {
    fn over(&self, limits: Limits) -> Limits {
        let agents = self.max_agents.map_or(limits.agents, NonZeroUsize::get);
        // Whoever allows that many agents means to fan out over that many items.
        let items = self.max_agents.map_or(limits.items, |_| limits.items.max(agents));
        Limits { width: self.concurrency.map_or(limits.width, NonZeroUsize::get), agents, items, ..limits }
    }
}

pub(super) async fn run(app: &App, Command::Run(flags): Command) -> Result<Exit, Error> {
    let file = SourceFile::read(&flags.file)?;
    let quoted = |fault: Fault| match fault.line {
        Some(line) => Problem::new(fault.message).at(&Position::line_of(&file, line as usize)),
        None => Problem::new(fault.to_string()),
    };
    let script = Script::from_file(&file.name, file.text.clone()).map_err(quoted)?;
    let args = script_args(app, flags.args.as_deref(), &flags.files)?;
    app.with_harness(async |harness| {
        let spec = app.unless_interrupted(harness.spec(&flags.agent.into())).await??.child(None)?;
        let limits = flags.limits.over(spec.preset.scope.service().map(|limits| *limits).unwrap_or_default());
        let run = Run::new(script, args, spec, limits, Some(progress::watcher(&app.terminal)));
        let Outcome { result, summary } = run.execute(&app.interrupt).await;
        account(app, &summary);
        let value = result.map_err(|stop| match stop {
            Stop::Cancelled => Error::new(Exit::Interrupted, stop),
            Stop::Script(fault) => Error::new(Exit::Failed, quoted(fault)),
            _ => Error::new(Exit::Failed, stop),
        })?;
        terminal::print(&format!("{value:#}"))?;
        Ok(if summary.failed.is_empty() { Exit::Done } else { Exit::Partial })
    })
    .await
}

fn script_args(app: &App, given: Option<&str>, patterns: &[String]) -> Result<Value, Problem> {
    let mut args = match given.map(|text| (text, text.strip_prefix('@'))) {
        None => json!({}),
        Some((_, Some(path))) => {
            let file = SourceFile::read(Path::new(path))?;
            let invalid = |error: serde_json::Error| {
                Problem::new(format!("--args: {error}")).at(&Position::line_of(&file, error.line()))
            };
            serde_json::from_str(&file.text).map_err(invalid)?
        }
        Some((text, None)) => serde_json::from_str(text).map_err(|error| {
            Problem::new(format!("--args is not JSON: {error}"))
                .fix(r#"quote it as in --args '{"depth": 2}', or give a file as --args @args.json"#)
        })?,
    };
    if !patterns.is_empty() {
        let clash =
            || Problem::new("--files sets `args.files`, so --args must be an object without that key");
        let fields = args.as_object_mut().filter(|fields| !fields.contains_key("files")).ok_or_else(clash)?;
        fields.insert("files".to_owned(), matching_files(&app.env.cwd, patterns, &app.env.warnings)?.into());
    }
    Ok(args)
}

fn account(app: &App, summary: &Summary) {
    for failed in &summary.failed {
        let (label, cause) = (terminal::one_line(&failed.label), terminal::one_line(&failed.cause));
        app.terminal.say(&format!("failed: {label}: {cause}\n  {}", failed.transcript.display()));
    }
    app.terminal.say(&format!("{}; {}", summary.counts(), summary.tokens()));
}
