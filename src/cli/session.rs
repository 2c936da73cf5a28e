//! `qdsh session`: the sessions that have been stored.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexSet;
use indicatif::HumanDuration;

use super::terminal::{self, one_line};
use super::{App, Error, Exit};
use crate::session::{Body, Event, Folder, Listing, Stored, now_ms};

/// How many lines of a tool's result are shown. The log has the rest.
const SHOWN_LINES: usize = 8;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the sessions, newest first
    #[command(after_help = "Example:\n  qdsh session list flaky parser")]
    List {
        /// List only those in which all of these were said
        words: Vec<String>,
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
    /// Copy the sessions that dsh has stored, to show, search and continue them here
    #[command(after_help = "Example:\n  qdsh session import")]
    Import(super::import::Args),
    /// Give a session a title; an empty one brings back its first message
    #[command(after_help = "Example:\n  qdsh session rename ID 'The flaky parser test'")]
    Rename {
        id: String,
        #[arg(required = true)]
        title: Vec<String>,
    },
    /// Delete sessions, with the logs of their subagents
    #[command(after_help = "Example:\n  qdsh session remove ID")]
    Remove {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
}

pub(super) fn run(app: &App, command: Command) -> Result<Exit, Error> {
    let home = &app.env.home;
    let text = match command {
        Command::List { words, json } => list(app, &words.join(" "), json),
        Command::Show { id } => {
            let path =
                if id.ends_with(".jsonl") { PathBuf::from(id) } else { Folder::find(home, &id)?.log() };
            show(&Stored::read(&path)?)
        }
        Command::Fork { id } => Folder::find(home, &id)?.fork(home)?.id,
        Command::Rename { id, title } => {
            Folder::find(home, &id)?.rename(&title.join(" "))?;
            return Ok(Exit::Done);
        }
        Command::Import(args) => return super::import::run(app, args),
        Command::Remove { ids } => return remove(app, &ids),
    };
    if !text.is_empty() {
        terminal::print(&text)?;
    }
    Ok(Exit::Done)
}

fn remove(app: &App, ids: &[String]) -> Result<Exit, Error> {
    let ids: IndexSet<_> = ids.iter().collect();
    // Look up all ids first, so that nothing is deleted if one is wrong.
    let folders = ids.iter().map(|id| Folder::find(&app.env.home, id)).collect::<Result<Vec<_>, _>>()?;
    for folder in folders {
        folder.remove().map_err(|problem| Error::new(Exit::Failed, problem.to_string()))?;
        app.terminal.say(&format!("removed {}", folder.id));
    }
    Ok(Exit::Done)
}

fn list(app: &App, query: &str, json: bool) -> String {
    let (sessions, faults) = Folder::search(&app.env.home, query);
    faults.iter().for_each(|fault| app.env.warnings.warn(fault));
    if json {
        return format!("{:#}", serde_json::json!(sessions));
    }
    if sessions.is_empty() {
        app.terminal.say(if query.is_empty() {
            "there are no sessions yet"
        } else {
            "no session has those words"
        });
    }
    sessions.iter().map(row).collect::<Vec<_>>().join("\n")
}

fn row(Listing { id, title, cwd, updated_at, forked_from, excerpt, .. }: &Listing) -> String {
    let age = format!("{:#}", HumanDuration(Duration::from_millis(now_ms().saturating_sub(*updated_at))));
    let mark = if forked_from.is_some() { "(fork) " } else { "" };
    let excerpt = excerpt.as_ref().map(|text| format!("\n  {}", one_line(text))).unwrap_or_default();
    format!("{id}  {age:>4} ago  {}  {mark}{}{excerpt}", one_line(cwd), one_line(title))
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
        Body::User(message) => match message.source.details.get("summary").and_then(|it| it.as_str()) {
            Some(summary) => format!("[{}] {}", message.source.kind, one_line(summary)),
            None => format!("[{}]", message.source.kind),
        },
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
