//! `qdsh` with no command: a conversation in the terminal.

mod asks;
mod commands;
mod completion;
mod editor;
mod keyboard;
mod markdown;
mod screen;
mod talk;
mod view;

use std::io::{self, IsTerminal};

use talk::Chat;

use super::flags::AgentFlags;
use super::{App, Error, Exit};
use crate::session::Folder;

#[derive(clap::Args, Default, PartialEq)]
pub(super) struct Args {
    #[command(flatten)]
    agent: AgentFlags,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
}

pub(super) async fn run(app: &App, args: Args) -> Result<Exit, Error> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::usage(
            "the chat needs a terminal on stdin and stdout\n  fix: in a script or a pipe, use: qdsh headless TASK",
        ));
    }
    let stored = args.session_id.map(|id| Folder::find(&app.env.home, &id)).transpose()?;
    app.with_hub(async |hub| {
        let mut chat = app.unless_interrupted(Chat::open(app, &hub, stored, args.agent.into())).await??;
        let ended = app.unless_interrupted(chat.run()).await;
        chat.close().await;
        ended??;
        Ok(Exit::Done)
    })
    .await
}
