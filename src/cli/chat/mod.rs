//! `qdsh` with no command: a conversation in the terminal.

mod asks;
mod calls;
mod commands;
mod completion;
mod editor;
mod footer;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod keyboard;
mod keys;
mod markdown;
mod paste;
mod picker;
mod screen;
mod sessions;
mod status;
mod talk;
mod view;
mod work;

use std::io::{self, IsTerminal};

use talk::Chat;

use super::flags::AgentFlags;
use super::{App, Error, Exit};
use crate::base::os;
use crate::session::Folder;

#[derive(clap::Args, Default, PartialEq)]
pub(super) struct Args {
    #[command(flatten)]
    agent: AgentFlags,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
    /// Go on with the latest session of this folder
    #[arg(long = "continue", short = 'c', conflicts_with = "session_id")]
    continues: bool,
    /// The first message, in quotes
    pub message: Option<String>,
}

/// The session that was used last in the current folder.
fn latest(app: &App) -> Result<Folder, Error> {
    let (cwd, (sessions, faults)) = (os::canonicalize(&app.env.cwd)?, Folder::list(&app.env.home));
    faults.iter().for_each(|fault| app.env.warnings.warn(fault));
    let latest = sessions.iter().find(|session| session.cwd == cwd.to_string_lossy()).ok_or_else(|| {
        let fix = "start one with: qdsh. In the chat, /resume lists the sessions of every folder";
        Error::usage(format!("there is no session to continue in {}\n  fix: {fix}", cwd.display()))
    })?;
    Ok(Folder::find(&app.env.home, &latest.id)?)
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit, Error> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::usage(
            "the chat needs a terminal on stdin and stdout\n  fix: in a script or a pipe, use: qdsh headless TASK",
        ));
    }
    let stored = match args.session_id {
        Some(id) => Some(Folder::find(&app.env.home, &id)?),
        None => args.continues.then(|| latest(app)).transpose()?,
    };
    let first = args.message.filter(|message| !message.trim().is_empty());
    app.with_hub(async |hub| {
        let mut chat = app.unless_interrupted(Chat::open(app, &hub, stored, args.agent.into())).await??;
        let ended = app.unless_interrupted(chat.run(first)).await;
        chat.close().await;
        ended??;
        Ok(Exit::Done)
    })
    .await
}
