//! `qdsh workflow`: runs a script with no parent model, and looks after its runs.

mod dry;
mod files;
mod flags;
mod gates;
mod input;
mod land;
mod preview;
mod result;
mod resume;
mod run;
mod runs;
mod sample;
mod saved;
mod show;

use super::{App, Error, Exit};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Run a script, and print what it returns as JSON
    #[command(after_help = "Example:\n  qdsh workflow run audit --files 'src/**/*.rs'")]
    Run(Box<run::Args>),
    /// Go on with a run, and keep the answers that still hold
    #[command(after_help = "Example:\n  qdsh workflow resume run-5f3a9c21 --max-tokens 2000000")]
    Resume(resume::Args),
    /// Put the commits of other branches, such as those of shards, on one checked branch; asks no model
    #[command(
        after_help = "Example:\n  qdsh workflow land origin/shard-1 origin/shard-2 --branch all --check 'npm test'"
    )]
    Land(land::Args),
    /// List the saved workflows, which run by name
    #[command(after_help = "Example:\n  qdsh workflow list")]
    List,
    /// List the runs, newest first, with their status and size on disk
    #[command(after_help = "Example:\n  qdsh workflow runs --json")]
    Runs(runs::Args),
    /// Report on a run and each of its children
    #[command(after_help = "Example:\n  qdsh workflow show run-5f3a9c21 --html > report.html")]
    Show(show::Args),
    /// Delete runs, with their journals, transcripts, worktrees and refs; branches stay
    #[command(after_help = "Example:\n  qdsh workflow remove run-5f3a9c21")]
    Remove(runs::RemoveArgs),
}

pub(super) async fn run(app: &App, command: Command) -> Result<Exit, Error> {
    match command {
        Command::Run(args) => run::run(app, *args).await,
        Command::Resume(args) => resume::resume(app, args).await,
        Command::Land(args) => land::land(app, args).await,
        Command::List => saved::list(app).await,
        Command::Runs(args) => runs::list(app, &args),
        Command::Show(args) => show::show(app, &args),
        Command::Remove(args) => runs::remove(app, &args).await,
    }
}
