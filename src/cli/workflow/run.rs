//! `qdsh workflow run`.

use std::path::PathBuf;
use std::sync::Arc;

use super::files::FileFlags;
use super::flags::{BranchFlags, LimitFlags};
use super::input::{script_args, source};
use super::result::{ResultFlags, conclude};
use super::{dry, saved};
use crate::agent::Spec;
use crate::cli::flags::AgentFlags;
use crate::cli::{App, Error, Exit, progress};
use crate::services::portable;
use crate::workflow::{Branch, BranchOptions, ChildSlots, DryRun, Folder, Run, RunLimits, Runner};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The script, or the name of a saved workflow
    #[arg(value_name = "FILE|NAME")]
    file: PathBuf,
    /// The script's `args`; `@-` reads stdin
    #[arg(long, value_name = "JSON|@FILE", allow_hyphen_values = true)]
    args: Option<String>,
    #[command(flatten)]
    files: FileFlags,
    /// Name the run, for `resume` and `show`
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// Answer a request that an earlier run sent, from any folder, with the reply that it got
    #[arg(long)]
    reuse: bool,
    /// Ask no model: make up the answers, and show the children that would start and their size
    #[arg(long, conflicts_with_all = ["run_id", "reuse", "concurrency", "max_tokens", "max_cost", "max_failures"])]
    #[arg(conflicts_with_all = ["sarif", "fail_on"])]
    dry_run: bool,
    /// Work in worktrees, and land each child's change on this branch as one commit
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    #[command(flatten)]
    commands: BranchFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    result: ResultFlags,
    #[command(flatten)]
    agent: AgentFlags,
}

pub(super) fn configured(spec: &Spec) -> RunLimits {
    spec.preset.scope.service().map(|limits| *limits).unwrap_or_default()
}

/// This is the only run in the process, so its concurrency limit replaces the process-wide one.
pub(super) async fn runner(
    app: &App,
    mut template: Spec,
    limits: RunLimits,
    branch: Option<BranchOptions>,
) -> Result<Runner, Error> {
    let branch = match branch {
        Some(options) => Some(app.unless_interrupted(Branch::open(options, &template)).await??),
        None => None,
    };
    let slots = ChildSlots::new(limits.width);
    template.inheritance.installers.push(Arc::new(move |scope| drop(scope.add(slots.clone()))));
    portable::install(&mut template);
    Ok(Runner { template, limits, watcher: Some(progress::watcher(&app.terminal)), branch })
}

pub(super) async fn run(app: &App, flags: Args) -> Result<Exit, Error> {
    let file = saved::read(&app.env, &flags.file)?;
    let source = source(&file, None)?;
    // Before the files are chosen, or an earlier log would be one of them.
    flags.result.gates.clear_sarif()?;
    let (args, selection) = script_args(app, flags.args.as_deref(), &flags.files).await?;
    let sample = selection.as_ref().and_then(|selection| selection.sample.as_ref());
    let branch = flags.commands.on(flags.branch)?;
    let folder = Folder::fresh(&app.env.home, flags.run_id.as_deref())?;
    app.with_harness(async |harness| {
        let spec = app.unless_interrupted(harness.spec(&flags.agent.into())).await??.child(None)?;
        let limits = flags.limits.over(configured(&spec));
        let mut runner = runner(app, spec, limits, branch.clone()).await?;
        if let Some(branch) = &runner.branch {
            let files: Vec<_> =
                selection.iter().flat_map(|chosen| &chosen.files).map(String::as_str).collect();
            branch.warnings(&files).await?.iter().for_each(|warning| app.env.warnings.warn(warning));
        }
        if flags.dry_run {
            app.terminal.say(&format!("dry run: {}", file.name));
            let run = app.unless_interrupted(DryRun::of(source.script, &args, runner)).await?;
            return dry::report(app, &file, run, branch.as_ref(), &flags.result);
        }
        let output = flags.result.prepare(&folder)?;
        app.terminal.say(&format!("run {}: {}", folder.id, file.name));
        if let Some(sample) = sample {
            runner.watcher = runner.watcher.map(|watcher| sample.timing(watcher));
        }
        let outcome = Run::begin(folder, source, args, flags.reuse, runner)?.execute(&app.interrupt).await;
        let projection = sample
            .filter(|_| outcome.result.is_ok())
            .map(|sample| sample.projection(&outcome.summary, &limits));
        let exit = conclude(app, &file, outcome, &output);
        projection.iter().for_each(|text| app.terminal.say(text));
        exit
    })
    .await
}
