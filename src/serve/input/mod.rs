//! What a line means when a person types it, in the chat or the page. A line from a program attaches no file,
//! and no name in it is refused.

mod attachments;
mod edits;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod mentions;
mod reports;
mod undo;

use std::path::Path;
use std::sync::{Arc, Once};

use attachments::Attachments;
pub(crate) use mentions::{complete_mention, mention_at_end};
use serde::Serialize;

use super::Conversation;
use crate::agent::Agent;
use crate::base::{Failure, suggest};
use crate::llm::Message;
use crate::services::commands::{self, Usage, refusal};
use crate::services::fs::FileDiff;

/// A registered command or a skill of the same name takes the place of one of these.
const SHARED: [(&str, &str, &str); 5] = [
    ("undo", "[unchanged]", "Take back the last turn's changes to files"),
    ("diff", "", "Show what this session has changed in files"),
    ("cost", "", "Show the tokens and dollars spent"),
    ("context", "", "Show what fills the model's context"),
    ("help", "", "List the commands and skills"),
];

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Entered {
    /// A message, which is pending under `id` until the model reads it.
    Sent {
        id: String,
        notes: Vec<String>,
    },
    /// A command whose result is in the log. The results of the other variants are not.
    Ran {
        text: String,
    },
    Report {
        text: String,
    },
    Diff {
        files: Vec<FileDiff>,
        note: String,
    },
    Help {
        commands: Vec<Usage>,
    },
}

/// `listed`, and the commands that [`Conversation::enter`] adds.
pub(crate) fn with_shared_commands(mut listed: Vec<Usage>) -> Vec<Usage> {
    let shared = SHARED.iter().filter(|(name, ..)| !commands::includes(&listed, name));
    let shared: Vec<_> = shared.map(|(name, hint, about)| Usage::new(name, hint, about)).collect();
    listed.splice(0..0, shared);
    listed
}

impl Conversation {
    /// Runs a command, or sends a message with the files that it mentions. After an error no message has been sent.
    /// `own` are the front end's own commands, for `/help` and for suggestions.
    pub(crate) async fn enter(&self, line: &str, own: &[Usage]) -> Result<Entered, Failure> {
        prepare(&self.agent);
        // Pasted Markdown may start with an image, `![name](url)`.
        if let Some(command) = line.trim_start().strip_prefix('!').filter(|rest| !rest.starts_with('[')) {
            return self.run_shell(command).await.map(|()| Entered::Ran { text: String::new() });
        }
        if commands::split(line).is_some()
            && let Some(result) = self.track(line, commands::execute(&self.agent, line)).await?
        {
            return Ok(Entered::Ran { text: result? });
        }
        if let Some((name, input)) = commands::split(line).filter(|(name, _)| is_name(name))
            && !commands::includes(&commands::list(&self.agent).await, name)
            && let Some(entered) = self.run_shared(name, input.trim(), own).await?
        {
            return Ok(entered);
        }
        let message = Message::user(line);
        let id = message.id.clone();
        let (attached, notes) = Attachments::read(&self.agent, line).await?.into_message(&id);
        self.steer(message, attached)?;
        Ok(Entered::Sent { id, notes })
    }

    /// `own`, then every other command and skill.
    pub(crate) async fn usages(&self, own: &[Usage]) -> Vec<Usage> {
        let others = with_shared_commands(commands::list(&self.agent).await).into_iter();
        own.iter().cloned().chain(others.filter(|usage| !commands::includes(own, &usage.name))).collect()
    }

    /// `None` if `/name` is a path.
    async fn run_shared(&self, name: &str, input: &str, own: &[Usage]) -> Result<Option<Entered>, Failure> {
        let agent = &self.agent;
        Ok(Some(match (name.to_lowercase().as_str(), input) {
            ("undo", _) => Entered::Ran { text: commands::run(agent, "undo", &undo::Undo, input).await.1? },
            ("diff", "") => reports::diff(agent).await?,
            ("cost", "") => Entered::Report { text: reports::cost(agent) },
            ("context", "") => Entered::Report { text: reports::context(agent, &self.status()) },
            ("help" | "", "") => Entered::Help { commands: self.usages(own).await },
            ("diff" | "cost" | "context" | "help", _) => {
                return Err(refusal(format!("/{name} takes nothing more")));
            }
            _ if Path::new("/").join(name).exists() => return Ok(None),
            _ => {
                let known = self.usages(own).await;
                let fix = suggest(name, known.iter().map(|usage| usage.name.as_str()))
                    .map_or("/help lists them".into(), |near| format!("did you mean /{near}?"));
                return Err(refusal(format!("there is no command or skill /{name}; {fix}")));
            }
        }))
    }
}

/// Whether `/word` could be meant as a command. `/usr/bin` and `/notes.md` could not.
fn is_name(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
}

struct Prepared(Once);

impl Default for Prepared {
    fn default() -> Self {
        Self(Once::new())
    }
}

/// Done at the first typed line, so that a session which a program drives pays for none of it.
fn prepare(agent: &Arc<Agent>) {
    agent.scope.state::<Prepared>().0.call_once(|| {
        edits::record(agent);
        agent.scope.observe(attachments::observe);
    });
}
