//! `/undo`: takes back what the file tools wrote in one turn, newest turn first.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::edits;
use crate::agent::{Agent, Effect, Status};
use crate::base::{Failure, first_few};
use crate::llm::{Message, Source};
use crate::serve::{CallCard, CallSummary, Card, Kind};
use crate::services::commands::{Command, refusal};
use crate::services::fs::EditedFile;
use crate::session::{Body, Turn};

/// Marks a turn that `/undo` has dealt with.
const UNDONE_EVENT: &str = "undo/done";
const MAX_NAMED: usize = 10;
const MAX_COMMAND_CHARS: usize = 60;

pub(super) struct Undo;

#[async_trait]
impl Command for Undo {
    async fn run(&self, agent: &Arc<Agent>, input: &str) -> Result<String, Failure> {
        let skips_changed = input.eq_ignore_ascii_case("unchanged");
        if !skips_changed && !input.is_empty() {
            return Err(refusal("write /undo or /undo unchanged"));
        }
        if agent.status() == Status::Running {
            return Err(refusal("/undo is not available during a turn; wait for its end, or stop it"));
        }
        let _idle = agent.between_turns().await;
        for (turn, calls) in calls_by_turn(agent).into_iter().rev() {
            let files = edits::of_turns(agent, turn, turn).await?;
            let untracked = untracked(agent, &calls, edits::log_path(agent, turn)?.exists()).await;
            if !files.is_empty() || !untracked.is_empty() {
                return take_back(agent, turn, files, &untracked, skips_changed).await;
            }
        }
        Ok("There is nothing to take back.".to_owned())
    }
}

/// The model's calls in each turn that has not been undone, less the edits that failed.
fn calls_by_turn(agent: &Agent) -> BTreeMap<u32, IndexMap<String, CallCard>> {
    let (mut turns, mut current) = (BTreeMap::<u32, IndexMap<String, CallCard>>::new(), 0);
    for event in agent.session.events_from(0) {
        match &event.body {
            Body::TurnStart(Turn { turn }) => {
                current = *turn;
                turns.insert(current, IndexMap::new());
            }
            Body::Other { kind, data } if kind == UNDONE_EVENT => {
                turns.retain(|turn, _| data.get("turn") != Some(&json!(turn)));
            }
            _ => {}
        }
        let Some(calls) = turns.get_mut(&current) else { continue };
        match Card::of(&event) {
            Some(Card::Call(call)) if !call.by_user => drop(calls.insert(call.id.clone(), call)),
            Some(Card::Result(result)) if result.failed => {
                calls.retain(|id, call| *id != result.id || call.category != Kind::Edit);
            }
            _ => {}
        }
    }
    turns
}

/// Names the calls that may have changed something of which no log holds the original.
async fn untracked(agent: &Agent, calls: &IndexMap<String, CallCard>, has_log: bool) -> Vec<String> {
    let (tools, mut names) = (agent.tools(), IndexSet::new());
    for CallCard { tool, subject, arguments, .. } in calls.values() {
        // Not the category that a plugin gives its tool, since only the edits of the file tools are logged.
        names.extend(match CallSummary::of(tool, arguments).kind {
            Kind::Read | Kind::Search | Kind::Fetch => None,
            Kind::Edit => {
                (!has_log).then(|| format!("the edit of {subject}, of which this session has no copy"))
            }
            // A program changes things only through its own calls.
            Kind::Execute if tool == "run_code" => None,
            // In a terminal, only what is typed does.
            Kind::Execute if tool.starts_with("terminal_") && tool != "terminal_send" => None,
            Kind::Execute => (!subject.trim().is_empty()).then(|| format!("`{}`", shortened(subject))),
            Kind::Other if ["subagent", "subagent_fork", "workflow", "ralph"].contains(&tool.as_str()) => {
                Some(format!("any commands or branches of `{tool}`"))
            }
            Kind::Other => match tools.get(tool) {
                Some(found) if found.effect(arguments).await != Effect::Changes => None,
                _ => Some(format!("the tool `{tool}`")),
            },
        });
    }
    names.into_iter().collect()
}

async fn take_back(
    agent: &Arc<Agent>,
    turn: u32,
    files: Vec<EditedFile>,
    untracked: &[String],
    skips_changed: bool,
) -> Result<String, Failure> {
    let (changed, files): (Vec<_>, Vec<_>) = files.into_iter().partition(EditedFile::has_other_changes);
    let changed: Vec<_> = changed.into_iter().map(|file| file.target.shown).collect();
    if !changed.is_empty() && !skips_changed {
        return Err(refusal(format!(
            "nothing was taken back, because these have changed since the agent wrote them: {}\n  \
             fix: /undo unchanged leaves them as they are, and takes back the rest",
            listed(&changed)
        )));
    }
    let fs = edits::file_service(agent)?;
    let (mut restored, mut removed, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for file in files {
        let (name, is_new) = (file.target.shown.clone(), file.is_new());
        match file.restore(&*fs).await {
            Ok(()) if is_new => removed.push(name),
            Ok(()) => restored.push(name),
            Err(error) => faults.push(error.message),
        }
    }
    let is_any_undone = !restored.is_empty() || !removed.is_empty();
    let parts: [(&str, &[String]); 5] = [
        ("Restored", &restored),
        ("Removed", &removed),
        ("Left alone, since they have changed", &changed),
        ("Could not restore", &faults),
        ("Cannot take back the effects of", untracked),
    ];
    let parts = parts.iter().filter(|(_, names)| !names.is_empty());
    let mut text =
        parts.map(|(lead, names)| format!("{lead}: {}", listed(names))).collect::<Vec<_>>().join("\n");
    if is_any_undone {
        let note = format!(
            "The user took back your changes to files in turn {turn} of {}. Read a file again before you rely on it.\n{text}",
            edits::last_turn(agent)
        );
        // Logged at once, since queued context would not outlast this process.
        agent.record(Body::User(Message::context(Source::new("undo"), note)));
    } else if faults.is_empty() {
        text = format!("No file was changed back.\n{text}\n/undo again goes on to the turn before.");
    }
    if !faults.is_empty() {
        return Err(refusal(text));
    }
    agent.record(Body::other(UNDONE_EVENT, json!({ "turn": turn })));
    Ok(text)
}

fn listed(names: &[String]) -> String {
    first_few(names, MAX_NAMED)
}

fn shortened(command: &str) -> String {
    let command = command.trim();
    let start: String = command.chars().take_while(|c| *c != '\n').take(MAX_COMMAND_CHARS).collect();
    if start == command { start } else { start + "…" }
}
