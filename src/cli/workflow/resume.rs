//! `qdsh workflow resume`.

use std::sync::Arc;

use super::flags::{BranchFlags, LimitFlags};
use super::input::source;
use super::preview;
use super::result::{ResultFlags, conclude};
use super::run::{configured, runner};
use crate::agent::Spec;
use crate::base::SourceFile;
use crate::cli::{App, Error, Exit, terminal};
use crate::harness::{Choices, Harness};
use crate::workflow::{Folder, Recorded, Reopened, RunLimits};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The id of the run
    run: String,
    /// Ask no model: say which children would run again, and why
    #[arg(long, conflicts_with_all = ["BranchFlags", "LimitFlags", "Gates", "raw"])]
    dry_run: bool,
    /// With --dry-run, print that as JSON
    #[arg(long, requires = "dry_run")]
    json: bool,
    #[command(flatten)]
    commands: BranchFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    result: ResultFlags,
}

pub(super) async fn resume(app: &App, flags: Args) -> Result<Exit, Error> {
    let folder = Folder::find(&app.env.home, &flags.run)?;
    if flags.dry_run {
        return dry_run(app, folder, flags.json).await;
    }
    let run = Reopened::open(folder.clone())?;
    let branch = run.branch_with(flags.commands.check(), flags.commands.setup())?;
    let app = &app.relaunched(&run.header.cwd, &run.header.launch)?;
    let file = script_file(app, &run)?;
    let source = source(&file, run.header.meta.clone())?;
    app.with_harness(async |harness| {
        let (template, limits) = template_and_limits(app, harness, &run).await?;
        let output = flags.result.prepare(&folder)?;
        let run = run.resume(source, runner(app, template, flags.limits.over(limits), branch).await?)?;
        conclude(app, &file, run.execute(&app.interrupt).await, &output)
    })
    .await
}

/// It takes no lock and writes nothing, so it keeps nobody from resuming the run meanwhile.
async fn dry_run(app: &App, folder: Folder, json: bool) -> Result<Exit, Error> {
    if folder.is_live() {
        return Err(Error::new(Exit::Failed, format!("the run `{}` is still going on", folder.id)));
    }
    let run = Recorded::read(folder)?;
    let app = &app.relaunched(&run.header.cwd, &run.header.launch)?;
    let source = source(&script_file(app, &run)?, run.header.meta.clone())?;
    app.with_harness(async |harness| {
        let (template, limits) = template_and_limits(app, harness, &run).await?;
        let runner = runner(app, template, limits, None).await?;
        let found = app.unless_interrupted(run.preview(source, runner)).await??;
        terminal::print(&if json {
            format!("{:#}", serde_json::json!(found))
        } else {
            preview::text(&found)
        })?;
        Ok(Exit::Done)
    })
    .await
}

fn script_file(app: &App, run: &Recorded) -> Result<Arc<SourceFile>, Error> {
    let path = &run.header.script;
    let name = path.strip_prefix(&run.header.cwd).unwrap_or(path).display().to_string();
    if !path.exists() {
        app.env
            .warnings
            .warn(format_args!("{name} is gone, so the run goes on with the text that it last had"));
    }
    Ok(Arc::new(SourceFile { name, path: Some(path.clone()), text: run.text()? }))
}

async fn template_and_limits(
    app: &App,
    harness: &Harness,
    run: &Recorded,
) -> Result<(Spec, RunLimits), Error> {
    let choices = Choices { preset: Some(run.header.preset.clone()), ..Choices::default() };
    let mut spec = app.unless_interrupted(harness.spec(&choices)).await??;
    spec.permissions.sandbox = run.header.sandbox;
    let limits = RunLimits { spin: configured(&spec).spin, ..run.limits };
    Ok((spec.child(None)?, limits))
}
