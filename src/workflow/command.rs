//! The commands that a run starts with no model: `agent({ run })`, checks and set-up.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::agent::{Agent, Call, Output, OwnedAgent, Spec};
use crate::base::{Code, Failure};
use crate::llm::text_of;
use crate::sandbox::{self, ProcessLock};
use crate::services::need;
use crate::services::portable::FolderNames;
use crate::services::shell::{CommandValue, Dialect, Form, ScriptedCommand, Shell};
use crate::session::{self, Log};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a command: a string, or a list of strings")]
pub(crate) enum CommandLine {
    Script(String),
    Arguments(Vec<String>),
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed(Dialect::PLATFORM))
    }
}

/// How a command ended.
pub(super) struct CommandResult {
    pub value: CommandValue,
    /// The useful part of the output, after any plugin that masks results.
    pub excerpt: String,
}

impl CommandResult {
    pub(super) fn passed(&self) -> bool {
        self.value.exit_code == Some(0) && !self.value.timed_out
    }

    pub(super) fn status(&self) -> String {
        match &self.value {
            CommandValue { timed_out: true, .. } => "stopped at its time limit".to_owned(),
            CommandValue { exit_code: Some(code), .. } => format!("exit code {code}"),
            CommandValue { signal, .. } => format!("killed by signal {signal}"),
        }
    }

    /// What `agent({ run })` resolves to.
    pub(super) fn into_answer(self) -> Value {
        let CommandValue { exit_code, signal, timed_out, stdout, stderr } = self.value;
        json!({
            "exitCode": exit_code, "stdout": stdout.text, "stderr": stderr.text,
            "timedOut": timed_out, "signal": signal, "truncated": stdout.truncated || stderr.truncated,
        })
    }
}

impl CommandLine {
    pub(super) fn validate(&self) -> Result<(), &'static str> {
        let words = match self {
            Self::Script(script) => std::slice::from_ref(script),
            Self::Arguments(words) => words,
        };
        if words.first().is_none_or(|first| first.trim().is_empty()) {
            return Err("the command is empty");
        }
        if words.iter().any(|word| word.contains('\0')) { Err("a command cannot hold a NUL") } else { Ok(()) }
    }

    /// As a person would type it, which is also how guards see it.
    fn typed(&self, dialect: Dialect) -> String {
        match self {
            Self::Script(script) => script.clone(),
            Self::Arguments(words) => dialect.join(words),
        }
    }

    fn scripted(&self, dialect: Dialect, timeout: Duration) -> ScriptedCommand {
        let (script, form) = match self {
            Self::Script(script) => (script.clone(), Form::Workflow),
            Self::Arguments(words) => (dialect.exec(words), Form::Arguments(words.clone())),
        };
        ScriptedCommand { script, dialect, form, timeout }
    }

    /// Runs it as a call of the shell tool by an agent of `spec`, through that agent's guards and restrictions.
    pub(super) async fn run_guarded(&self, spec: Spec, timeout: Duration) -> Result<CommandResult, Failure> {
        let (agent, cancel) = (idle_agent(spec).await?, CancellationToken::new());
        let dialect = Dialect::of_agent(&agent);
        let arguments =
            json!({ "command": self.typed(dialect), "description": "Run a command for a workflow" });
        let call = scripted_call(&agent, "workflow:command", dialect.tool(), arguments, &cancel);
        call.scope.add(self.scripted(dialect, timeout));
        let _cancel_on_drop = cancel.drop_guard_ref();
        let result = call.execute().await;
        match &result.error {
            Some(error) => {
                let cause = result.text();
                Err(Failure::new(
                    error.code.clone(),
                    format!("cannot run `{self}`: {}", cause.trim_start_matches("Error: ")),
                ))
            }
            None => read(&agent, result.output),
        }
    }

    /// Runs a command that the user gave. It is in the sandbox, but meets no guard.
    pub(super) async fn run_unguarded(
        &self,
        spec: Spec,
        timeout: Duration,
    ) -> Result<CommandResult, Failure> {
        let agent = idle_agent(spec).await?;
        let shell = need::<dyn Shell>(&agent.scope)?;
        let command = self.scripted(Dialect::of_agent(&agent), timeout);
        read(&agent, command.run(&*shell, &agent, Default::default()).await?)
    }
}

/// An agent that only lends its scope, sandbox and temporary folder to a command or a program.
pub(super) async fn idle_agent(spec: Spec) -> Result<OwnedAgent, Failure> {
    let session = spec.new_session(session::new_id(), Log::nowhere());
    Agent::create(spec, session, |_| {}).await
}

/// A tool call that the script makes, and no model. It has a parent so that code mode allows it, as it does a program's.
pub(super) fn scripted_call(
    agent: &Arc<Agent>,
    id: &str,
    tool: &str,
    arguments: Value,
    cancel: &CancellationToken,
) -> Arc<Call> {
    let call = |id: &str, tool: &str, arguments| {
        Call::new(agent, id.to_owned(), tool.to_owned(), arguments, cancel.clone())
    };
    let parent = Some(Arc::new(call("workflow", "workflow", json!({}))));
    Arc::new(Call { parent, ..call(id, tool, arguments) })
}

fn read(agent: &Agent, output: Output) -> Result<CommandResult, Failure> {
    let value = serde_json::from_value(output.value.unwrap_or_default()).map_err(|_| {
        let (preset, tool) = (&agent.preset.id, Dialect::of_agent(agent).tool());
        Failure::new(
            Code::ShellFailed,
            format!("under the preset `{preset}`, `{tool}` gives no exit code and output"),
        )
    })?;
    let mut result = CommandResult { value, excerpt: text_of(&output.content) };
    // The excerpt of a check goes into a request, which another clone may want to reuse.
    FolderNames::of(agent).shorten(&mut result.excerpt);
    // A script gets exact output, but a path into one worktree means nothing to a child in another.
    if agent.scope.nearest::<ProcessLock>().is_some() {
        let checkout = FolderNames::of_checkout(&agent.cwd);
        checkout.shorten(&mut result.value.stdout.text);
        checkout.shorten(&mut result.value.stderr.text);
    }
    Ok(result)
}

/// Fails unless a new agent of `spec` could call the shell tool, itself or from a program.
pub(super) async fn check_available(spec: Spec) -> Result<(), String> {
    let agent = idle_agent(spec).await.map_err(|failure| failure.message)?;
    let (offered, tools) = (agent.assemble().await.map_err(|failure| failure.message)?.tools, agent.tools());
    let shell = Dialect::of_agent(&agent).tool();
    let leads_to_it =
        |name: &String| name == shell || tools.get(name).is_some_and(|tool| !tool.is_restrictable());
    if tools.contains_key(shell) && offered.iter().any(|tool| leads_to_it(&tool.name)) {
        return sandbox::require(agent.mode()).map_err(|error| error.to_string());
    }
    Err(format!(
        "commands and checks run as calls of `{shell}`, and the preset `{}` gives a new agent no such tool; choose another with --preset",
        agent.preset.id
    ))
}
