//! `qdsh session`: the sessions that have been stored.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use indicatif::HumanDuration;

use super::terminal::{self, one_line};
use super::{App, Error, Exit};
use crate::session::{Body, Event, Folder, Stored, now_ms};

/// How many lines of a tool's result are shown. The log has the rest.
const SHOWN_LINES: usize = 8;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the sessions, newest first
    #[command(after_help = "Example:\n  qdsh session list --json")]
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Print a conversation
    #[command(after_help = "Example:\n  qdsh session show session-0b6e6c1c-7d0e-4a53-9f0b-6a1f6f0c2d11")]
    Show {
        /// The id of a session, or the path of a log, such as a child's transcript
        id: String,
    },
    /// Copy the finished turns of a session into a new one, and print its id
    #[command(
        after_help = "Example:\n  qdsh headless --session-id \"$(qdsh session fork ID)\" 'Try the other way'"
    )]
    Fork { id: String },
}

pub(super) fn run(app: &App, command: Command) -> Result<Exit, Error> {
    let home = &app.env.home;
    let text = match command {
        Command::List { json } => list(app, json),
        Command::Show { id } => {
            let path =
                if id.ends_with(".jsonl") { PathBuf::from(id) } else { Folder::find(home, &id)?.log() };
            show(&Stored::read(&path)?)
        }
        Command::Fork { id } => Folder::find(home, &id)?.fork(home)?.id,
    };
    if !text.is_empty() {
        terminal::print(&text)?;
    }
    Ok(Exit::Done)
}

fn list(app: &App, json: bool) -> String {
    let (sessions, faults) = Folder::list(&app.env.home);
    faults.iter().for_each(|fault| app.env.warnings.warn(fault));
    if json {
        return format!("{:#}", serde_json::json!(sessions));
    }
    if sessions.is_empty() {
        app.terminal.say("there are no sessions yet");
    }
    let lines = sessions.iter().map(|session| {
        let age = HumanDuration(Duration::from_millis(now_ms().saturating_sub(session.updated_at)));
        format!(
            "{}  {:>4} ago  {}  {}",
            session.id,
            format!("{age:#}"),
            one_line(&session.cwd),
            one_line(&session.title)
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn show(Stored { header, events }: &Stored) -> String {
    let mut text = format!("{} in {}, preset {}\n", header.id, header.cwd.display(), header.agent_preset);
    text.extend(events.iter().filter_map(|event| entry(event)).map(|entry| entry + "\n"));
    text
}

fn entry(event: &Event) -> Option<String> {
    Some(match &event.body {
        Body::User(note) if note.source.kind == crate::agent::WITHHELD => {
            "[the provider refused a message, which is left out from here on]".to_owned()
        }
        Body::User(_) if event.replaces.is_some() => "[the conversation so far was summarised]".to_owned(),
        _ if event.replaces.is_some() => return None,
        Body::User(message) if message.source.is_user() => {
            format!("\n> {}\n", message.text().trim().replace('\n', "\n> "))
        }
        Body::User(message) => format!("[{}]", message.source.kind),
        Body::Assistant(reply) => Some(reply.message.text()).filter(|text| !text.trim().is_empty())?,
        Body::Call(call) => format!("* {} {}", call.name, one_line(&call.arguments)),
        Body::Result(result) => {
            let whole = result.message.text();
            let mut lines = whole.lines();
            let mut shown = lines
                .by_ref()
                .take(SHOWN_LINES)
                .map(|line| format!("  | {line}"))
                .collect::<Vec<_>>()
                .join("\n");
            if let more @ 1.. = lines.count() {
                let _ = write!(shown, "\n  | ... {more} more");
            }
            shown
        }
        Body::TurnEnd(ended) => format!("[{}]", ended.reason.clone().into_result().err()?),
        _ => return None,
    })
}
