//! `/diff`, `/cost` and `/context`. They only look, so they work during a turn.

use indicatif::HumanCount;

use super::{Entered, edits};
use crate::agent::Agent;
use crate::base::blocking::off_thread;
use crate::base::{Failure, counted};
use crate::llm::{Message, Role, estimate_tokens};
use crate::serve::ConversationStatus;
use crate::services::cost::{Charge, bill};
use crate::services::fs::EditedFile;
use crate::workflow::dollars;

pub(super) async fn diff(agent: &Agent) -> Result<Entered, Failure> {
    let edited = edits::of_turns(agent, 1, edits::last_turn(agent)).await?;
    let files = off_thread(move || edited.iter().map(EditedFile::diff).collect::<Vec<_>>()).await;
    let found = match files.len() {
        0 => "No file differs".to_owned(),
        1 => "1 file differs".to_owned(),
        count => format!("{count} files differ"),
    };
    let note = format!("{found} among those that the file tools wrote. For what commands changed: !git diff");
    Ok(Entered::Diff { files, note })
}

pub(super) fn cost(agent: &Agent) -> String {
    let bill = bill(agent);
    let mut parts: Vec<_> = bill.0.iter().map(|(model, charge)| describe(model, charge)).collect();
    match parts.len() {
        0 => parts.push("Nothing has been spent yet.".to_owned()),
        1 => {}
        _ => parts.push(describe("In all", &bill.total())),
    }
    parts.join("\n")
}

fn describe(name: &str, Charge { requests, usage, cost }: &Charge) -> String {
    format!(
        "{name}: {} for {}\n  {} tokens in ({} cached), {} out{}",
        cost.map_or("no known price".to_owned(), dollars),
        counted(*requests as usize, "request"),
        HumanCount(usage.prompt()),
        HumanCount(usage.cache_read_tokens),
        HumanCount(usage.output_tokens),
        if usage.estimated { ", partly estimated" } else { "" }
    )
}

pub(super) fn context(agent: &Agent, status: &ConversationStatus) -> String {
    let window =
        status.context_window.map(|tokens| format!(" of {}", HumanCount(tokens))).unwrap_or_default();
    let share = status.context_percent().map(|percent| format!(" ({percent}%)")).unwrap_or_default();
    let used = format!("{}{window} tokens{share} are in use.", HumanCount(status.tokens));
    let Some(header) = agent.request_header() else { return format!("{used} Nothing has been sent yet.") };
    let messages = agent.session.messages();
    let tokens = |is_counted: fn(&Message) -> bool| -> u64 {
        messages.iter().filter(|message| is_counted(message)).map(|message| message.tokens()).sum()
    };
    let schemas = serde_json::to_string(&header.tools).unwrap_or_default();
    let parts = [
        ("System prompt", estimate_tokens(&header.system) as u64),
        ("Tool definitions", estimate_tokens(&schemas) as u64),
        ("Instructions and files", tokens(|message| message.role == Role::User && !message.source.is_user())),
        ("Your messages", tokens(|message| message.source.is_user())),
        ("Replies", tokens(|message| message.role == Role::Assistant)),
        ("Tool results", tokens(|message| message.role == Role::Tool)),
    ];
    let lines =
        parts.map(|(name, tokens)| format!("{:>9}  {name}", HumanCount(tokens).to_string())).join("\n");
    format!("{used} Estimates of the parts:\n{lines}\n/compact replaces the conversation with a summary.")
}
