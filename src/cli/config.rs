//! Looking at the configuration without running it: the dumps, and `qdsh config`.

use super::flags::Dump;
use super::{App, Error, Exit, terminal};
use crate::config::Mask;
use crate::harness::{Composed, bundle_layers};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show each layer that changed a row, the keys that were dropped, and the value of each expression
    #[command(
        after_help = "Example:\n  qdsh config explain agent-default-model\n  qdsh config explain router --preset staged"
    )]
    Explain {
        /// The row's id or name
        row: String,
        /// Explain the row as this preset has it
        #[arg(long, value_name = "ID|DIR")]
        preset: Option<String>,
    },
}

pub(super) async fn run(app: &App, Command::Explain { row, preset }: Command) -> Result<Exit, Error> {
    let explanation =
        app.unless_interrupted(app.compose()?.explain(&app.env, &row, preset.as_deref())).await??;
    terminal::print(explanation.text.trim_end_matches('\n'))?;
    Ok(if explanation.faulty { Exit::Failed } else { Exit::Done })
}

pub(super) fn dump(app: &App, what: Dump) -> Result<Exit, Error> {
    // These two read no patch of the user's, so they work while one is broken.
    let defaults = || {
        let profile = app.profile()?;
        let layers = bundle_layers(&profile)?;
        Composed::new(&app.env, profile, layers)
    };
    let text = match what {
        Dump::Config => app.compose()?.dump(&Mask::new(&app.env)),
        Dump::Defaults => defaults()?.dump(&Mask::new(&app.env)),
        Dump::Schema => format!("{:#}", defaults()?.schema()),
    };
    terminal::print(text.trim_end_matches('\n'))?;
    Ok(Exit::Done)
}
