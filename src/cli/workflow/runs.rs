//! `qdsh workflow runs` and `remove`.

use std::io;

use console::Alignment::{Left, Right};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish};

use crate::base::counted;
use crate::cli::table::{self, ago, word};
use crate::cli::{App, Error, Exit, terminal};
use crate::workflow::{Folder, Overview, dollars};

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// Print them as a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(in crate::cli) struct RemoveArgs {
    /// The ids of the runs
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
}

pub(super) fn list(app: &App, flags: &Args) -> Result<Exit, Error> {
    let (runs, unreadable) = Overview::all(&app.env.home);
    unreadable.iter().for_each(|error| app.env.warnings.warn(error));
    if flags.json {
        terminal::print(&serde_json::to_string_pretty(&runs).map_err(io::Error::from)?)?;
    } else if runs.is_empty() {
        app.terminal.say("no runs yet; `qdsh workflow run FILE` starts one");
    } else {
        let columns = [
            ("RUN", Left),
            ("STATUS", Left),
            ("STARTED", Left),
            ("COST", Right),
            ("SIZE", Right),
            ("NAME", Left),
            ("FOLDER", Left),
        ];
        let row = |run: &Overview| {
            let (size, folder) =
                (HumanBytes(run.bytes.unwrap_or_default()).to_string(), run.cwd.display().to_string());
            let cost = run.cost.map_or_else(|| "?".to_owned(), dollars);
            [run.id.clone(), word(run.status), ago(run.created_at), cost, size, run.name.clone(), folder]
        };
        terminal::print(&table::lines(columns, runs.iter().map(row)).join("\n"))?;
        let size = HumanBytes(runs.iter().filter_map(|run| run.bytes).sum());
        app.terminal.say(&format!(
            "{}, {size} in {}",
            counted(runs.len(), "run"),
            app.env.home.runs().display()
        ));
    }
    Ok(Exit::Done)
}

pub(super) async fn remove(app: &App, flags: &RemoveArgs) -> Result<Exit, Error> {
    let still_running =
        |id: &str| Error::new(Exit::Failed, format!("run `{id}` is still running; stop it first"));
    let ids: indexmap::IndexSet<_> = flags.runs.iter().collect();
    // Look up all ids first, so that nothing is deleted if one is wrong.
    let folders = ids.iter().map(|id| Folder::find(&app.env.home, id)).collect::<Result<Vec<_>, _>>()?;
    if let Some(live) = folders.iter().find(|folder| folder.is_live()) {
        return Err(still_running(&live.id));
    }
    for folder in folders {
        let bar = app.terminal.bars.add(ProgressBar::no_length().with_finish(ProgressFinish::AndClear));
        let progress = |removed: usize, total: usize| match bar.is_hidden() {
            true => app.terminal.say(&format!(
                "{}: removed {removed} of {}",
                folder.id,
                counted(total, "worktree")
            )),
            false => bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(removed as u64);
            }),
        };
        folder.remove(&app.env, progress).await.map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => still_running(&folder.id),
            _ => Error::new(Exit::Failed, format!("cannot remove {}: {error}", folder.path.display())),
        })?;
        app.terminal.say(&format!("removed {}", folder.id));
    }
    Ok(Exit::Done)
}
