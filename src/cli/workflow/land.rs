//! `qdsh workflow land`.

use std::io;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use super::flags::BranchFlags;
use super::run::configured;
use crate::base::counted;
use crate::cli::progress::queue_message;
use crate::cli::terminal::{self, Terminal, indented, one_line};
use crate::cli::{App, Error, Exit};
use crate::harness::Choices;
use crate::workflow::land::{Landed, Landing, LeftOut, Original, Sources};
use crate::workflow::{Branch, BranchOptions, Stop, Watcher, describe_landing};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The branches whose commits to land, in this order, such as origin/shard-1
    #[arg(required = true, value_name = "BRANCH")]
    sources: Vec<String>,
    /// Land them on this branch, which starts at HEAD unless it exists
    #[arg(long, value_name = "NAME")]
    branch: String,
    #[command(flatten)]
    commands: BranchFlags,
    /// Stop the check or the set-up after this long [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    check_timeout: Option<NonZeroU32>,
    /// The sandbox of the check and the set-up, as for `run` [env: DSH_PERMISSION_MODE]
    #[arg(long, value_name = "NAME")]
    permission: Option<String>,
}

pub(super) async fn land(app: &App, flags: Args) -> Result<Exit, Error> {
    let Args { sources, branch, commands, check_timeout, permission } = flags;
    let options =
        BranchOptions { name: branch, check: commands.check(), setup: commands.setup(), base: None };
    if options.setup.is_some() && options.check.is_none() {
        return Err(Error::usage("--setup installs what --check needs, so add --check or leave it out"));
    }
    let choices = Choices { permission, ..Choices::default() };
    app.with_harness(async |harness| {
        let spec = app.unless_interrupted(harness.spec(&choices)).await??.child(None)?;
        let branch = app.unless_interrupted(Branch::open(options.clone(), &spec)).await??;
        let sources = app.unless_interrupted(Sources::read(&sources, &branch)).await??;
        let timeout = check_timeout
            .map_or(configured(&spec).check_timeout(), |seconds| Duration::from_secs(seconds.get().into()));
        app.terminal.say(&format!("landing {} on {}", counted(sources.pending(), "commit"), options.name));
        let landing = Landing { branch, sources, spec, timeout, watcher: watcher(app.terminal.clone()) };
        let landed = landing.execute(&app.interrupt).await.map_err(|stop| {
            let exit = if matches!(stop, Stop::Cancelled) { Exit::Interrupted } else { Exit::Failed };
            Error::new(exit, format!("{stop}\nto go on, run `land` again: no commit lands twice"))
        })?;
        report(app, &landed, &options)
    })
    .await
}

fn watcher(terminal: Terminal) -> Watcher {
    Arc::new(move |_, progress| queue_message(&progress).iter().for_each(|message| terminal.say(message)))
}

/// Prints the summary on stderr, and what became of each commit on stdout.
fn report(app: &App, result: &Landed, options: &BranchOptions) -> Result<Exit, Error> {
    let Landed { base, landed, present, left_out, .. } = result;
    for LeftOut { original: Original { from, commit, subject }, cause, output } in left_out {
        app.terminal.say(&one_line(&format!("left out: {from} {commit:.12} {subject}: {cause}")));
        output.iter().for_each(|output| app.terminal.say(&indented(output)));
    }
    let all = counted(landed.len() + present.len() + left_out.len(), "commit");
    app.terminal.say(&format!("{all}, {} already there, {} left out", present.len(), left_out.len()));
    let options = BranchOptions { base: Some(base.clone()), ..options.clone() };
    app.terminal.say(&describe_landing(&options, landed.len()));
    terminal::print(&serde_json::to_string_pretty(result).map_err(io::Error::from)?)?;
    Ok(if left_out.is_empty() { Exit::Done } else { Exit::Partial })
}
