//! `qdsh preset`: commands for preset authors. None needs an API key.

mod check;
mod new;
mod test;

use super::terminal::{self, indented};
use super::{App, Error, Exit};
use crate::agent::Listing;
use crate::harness::presets::Catalog;
use crate::harness::{CheckedPreset, Harness};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show each preset, where it comes from, and why it is broken if it is
    #[command(after_help = "Example:\n  qdsh preset list")]
    List,
    /// Create a preset with a guard and a test
    #[command(after_help = "Example:\n  qdsh preset new ./careful")]
    New {
        /// An id for a preset in $DSH_HOME/.agent-presets, or the path of a new folder
        #[arg(value_name = "ID|DIR")]
        preset: String,
    },
    /// Mount a preset, and show its tools, its prompt sections and what they cost
    #[command(after_help = "Example:\n  qdsh preset check standard")]
    Check {
        /// An id, or the path of a preset's folder
        #[arg(value_name = "ID|DIR")]
        preset: String,
    },
    /// Run the scripted turns in a preset's tests folder
    #[command(after_help = "Example:\n  qdsh preset test ./careful")]
    Test {
        /// An id, or the path of a preset's folder
        #[arg(value_name = "ID|DIR")]
        preset: String,
        /// Run only the tests whose name contains this
        #[arg(long, value_name = "TEXT")]
        only: Option<String>,
    },
}

pub(super) async fn run(app: &App, command: Command) -> Result<Exit, Error> {
    match command {
        Command::List => app.with_harness(async |harness| list(harness).await).await,
        Command::New { preset } => new::run(app, &preset),
        Command::Check { preset } => check::run(app, preset).await,
        Command::Test { preset, only } => test::run(app, &preset, only.as_deref()).await,
    }
}

async fn list(harness: &Harness) -> Result<Exit, Error> {
    if let Err(problem) = Catalog::of(&harness.host).find_default() {
        harness.host.env.warnings.warn(problem);
    }
    for CheckedPreset { listing, faults, warnings } in harness.check_presets().await {
        let Listing { id, name, description, origin, is_default, .. } = listing;
        let default = if is_default { " (default)" } else { "" };
        let about: Vec<_> = name.into_iter().chain(description).collect();
        let mut lines = vec![terminal::one_line(&about.join(": ")), origin];
        lines.extend(faults.iter().map(|problem| format!("broken: {problem}")));
        lines.extend(warnings.iter().map(|problem| format!("warning: {problem}")));
        terminal::print(&format!("{id}{default}\n{}", indented(&lines.join("\n"))))?;
    }
    Ok(Exit::Done)
}
