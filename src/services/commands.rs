//! Slash commands. Rows register them, and every front end passes what the user types through [`submit`].

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::skills;
use crate::agent::{Agent, Registration, Scope};
use crate::base::{Code, Failure};
use crate::llm::Message;
use crate::session::Body;

#[async_trait]
pub(crate) trait Command: Send + Sync {
    /// Returns the text to show the user. A command that needs a model turn queues a message itself.
    async fn run(&self, agent: &Arc<Agent>, input: &str) -> Result<String, Failure>;

    /// Whether the command's input may be written to the session log.
    fn records_input(&self) -> bool {
        true
    }
}

/// The event that is recorded just before a command runs.
pub(crate) const RUN_EVENT: &str = "command/run";

/// A command as a menu shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub name: String,
    pub description: String,
    /// What may follow the name.
    pub hint: String,
}

impl Usage {
    pub(crate) fn new(name: &str, hint: &str, description: &str) -> Self {
        Self { name: name.to_owned(), description: description.to_owned(), hint: hint.to_owned() }
    }
}

#[derive(Clone)]
struct Registered(Usage, Arc<dyn Command>);

impl Scope {
    /// Registers a command, shadowing any of the same name in an outer scope.
    pub(crate) fn add_command(&self, usage: Usage, command: impl Command + 'static) -> Registration {
        self.add(Registered(usage, Arc::new(command)))
    }
}

/// The error for a command that cannot run with this input or in this state.
pub(crate) fn refusal(message: impl Into<String>) -> Failure {
    Failure::new(Code::CommandRefused, message)
}

pub(crate) fn registered(scope: &Scope) -> Vec<Usage> {
    let by_name: BTreeMap<_, _> =
        scope.all().into_iter().map(|Registered(usage, _)| (usage.name.clone(), usage)).collect();
    by_name.into_values().collect()
}

/// The commands, and then the skills that `/name` loads.
pub(crate) async fn list(agent: &Agent) -> Vec<Usage> {
    list_in(&agent.scope, &agent.cwd).await
}

/// Like [`list`], for an agent that would run in this scope and workspace.
pub(crate) async fn list_in(scope: &Scope, cwd: &Path) -> Vec<Usage> {
    let mut usages = registered(scope);
    for skill in skills::survey(scope, cwd).await.skills.values().map(|offer| &offer.skill) {
        if skill.user_invocable && usages.iter().all(|usage| usage.name != skill.name) {
            usages.push(Usage::new(&skill.name, "[task]", &skill.description));
        }
    }
    usages
}

/// Runs `line` if it names a command. Returns `None` for anything else, including a `/skill` or a path.
pub(crate) async fn execute(agent: &Arc<Agent>, line: &str) -> Option<Result<String, Failure>> {
    execute_with_id(agent, line).await.map(|(_, result)| result)
}

/// Like [`execute`], but also returns the command's id in the session log.
pub(crate) async fn execute_with_id(
    agent: &Arc<Agent>,
    line: &str,
) -> Option<(String, Result<String, Failure>)> {
    let (name, input) = split(line)?;
    let is_named = |Registered(usage, _): &Registered| usage.name.eq_ignore_ascii_case(name);
    let Registered(usage, command) = agent.scope.all().into_iter().rfind(is_named)?;
    Some(run(agent, &usage.name, &*command, input).await)
}

/// The name and the input of a line such as `/name input`.
pub(crate) fn split(line: &str) -> Option<(&str, &str)> {
    let line = line.trim().strip_prefix('/')?;
    Some(line.split_once(char::is_whitespace).unwrap_or((line, "")))
}

pub(crate) fn includes(usages: &[Usage], name: &str) -> bool {
    usages.iter().any(|usage| usage.name.eq_ignore_ascii_case(name))
}

/// Runs a command and logs its start and its end, even if the future is dropped. Gives its id in the log too.
pub(crate) async fn run(
    agent: &Arc<Agent>,
    name: &str,
    command: &dyn Command,
    input: &str,
) -> (String, Result<String, Failure>) {
    let id = format!("command-{}", agent.session.next_seq());
    let mut asked = json!({ "commandId": id, "name": name, "source": { "kind": "user" } });
    if command.records_input() {
        asked["args"] = input.into();
    }
    agent.record(Body::other(RUN_EVENT, asked));
    let mut ending = scopeguard::guard(("error", "Stopped.".to_owned()), |(kind, text)| {
        agent.record(Body::other("command/done", json!({ "commandId": id, "kind": kind, "text": text })));
    });
    let result = command.run(agent, input.trim()).await;
    *ending = match &result {
        Ok(text) => ("success", text.clone()),
        Err(failure) => ("error", failure.message.clone()),
    };
    drop(ending);
    (id, agent.checkpoint().and(result))
}

/// Handles a line of user input: runs it if it is a command, and otherwise queues it as a user message.
pub(crate) async fn submit(agent: &Arc<Agent>, line: &str) -> Option<Result<String, Failure>> {
    let result = execute(agent, line).await;
    if result.is_none() {
        agent.followup(Message::user(line));
    }
    result
}
