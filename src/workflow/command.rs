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
use crate::sandbox::ProcessLock;
use crate::services::need;
use crate::services::portable::FolderNames;
use crate::services::shell::{BashValue, ScriptedCommand, Shell};
use crate::session::{self, Log};

const TOOL: &str = "bash";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a command: a string, or a list of strings")]
pub(crate) enum CommandLine {
    Script(String),
    Arguments(Vec<String>),
}

/// As a person would type it, which is also how guards see it.
impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Script(script) => f.write_str(script),
            Self::Arguments(words) => {
                let line = shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str));
                f.write_str(&line.map_err(|_| fmt::Error)?)
            }
        }
    }
}

/// How a command ended.
pub(super) struct CommandResult {
    pub value: BashValue,
    /// The useful part of the output, after any plugin that masks results.
    pub excerpt: String,
}

impl CommandResult {
    pub(super) fn passed(&self) -> bool {
        self.value.exit_code == Some(0) && !self.value.timed_out
    }

    pub(super) fn status(&self) -> String {
        match &self.value {
            BashValue { timed_out: true, .. } => "stopped at its time limit".to_owned(),
            BashValue { exit_code: Some(code), .. } => format!("exit code {code}"),
            BashValue { signal, .. } => format!("killed by signal {signal}"),
        }
    }

    /// What `agent({ run })` resolves to.
    pub(super) fn into_answer(self) -> Value {
        let BashValue { exit_code, signal, timed_out, stdout, stderr } = self.value;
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

    fn scripted(&self, timeout: Duration) -> ScriptedCommand {
        let script = match self {
            Self::Script(script) => script.clone(),
            // `exec` keeps the first word from being read as a builtin, a keyword or an assignment.
            Self::Arguments(_) => format!("exec -- {self}"),
        };
        ScriptedCommand { script, timeout }
    }

    /// Runs it as a call of `bash` by an agent of `spec`, through that agent's guards and restrictions.
    pub(super) async fn run_guarded(&self, spec: Spec, timeout: Duration) -> Result<CommandResult, Failure> {
        let (agent, cancel) = (idle_agent(spec).await?, CancellationToken::new());
        let call = |id: &str, name: &str, arguments| {
            Call::new(&agent, id.to_owned(), name.to_owned(), arguments, cancel.clone())
        };
        let arguments = json!({ "command": self.to_string(), "description": "Run a command for a workflow" });
        // With a parent it counts as a program's call, which code mode allows.
        let parent = Some(Arc::new(call("workflow", "workflow", json!({}))));
        let call = Arc::new(Call { parent, ..call("workflow:command", TOOL, arguments) });
        call.scope.add(self.scripted(timeout));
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
        read(&agent, self.scripted(timeout).run(&*shell, &agent, Default::default()).await?)
    }
}

/// An agent that only lends its scope, sandbox and temporary folder to a command.
async fn idle_agent(spec: Spec) -> Result<OwnedAgent, Failure> {
    let session = spec.new_session(session::new_id(), Log::nowhere());
    Agent::create(spec, session, |_| {}).await
}

fn read(agent: &Agent, output: Output) -> Result<CommandResult, Failure> {
    let value = serde_json::from_value(output.value.unwrap_or_default()).map_err(|_| {
        let preset = &agent.preset.id;
        Failure::new(
            Code::ShellFailed,
            format!("under the preset `{preset}`, `{TOOL}` gives no exit code and output"),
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

/// Fails unless a new agent of `spec` could call `bash`, itself or from a program.
pub(super) async fn check_available(spec: Spec) -> Result<(), String> {
    let agent = idle_agent(spec).await.map_err(|failure| failure.message)?;
    let (offered, tools) = (agent.assemble().await.map_err(|failure| failure.message)?.tools, agent.tools());
    let leads_to_it =
        |name: &String| name == TOOL || tools.get(name).is_some_and(|tool| !tool.is_restrictable());
    if tools.contains_key(TOOL) && offered.iter().any(|tool| leads_to_it(&tool.name)) {
        return Ok(());
    }
    Err(format!(
        "commands and checks run as calls of `{TOOL}`, and the preset `{}` gives a new agent no such tool; choose another with --preset",
        agent.preset.id
    ))
}
