//! The persistent `bash` and `pwsh` tools. Each agent has its own shell, started at its first command.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::backend::{DEFAULT_BACKEND_TYPE, Terminal};
use super::shell::{RunOutcome, Shell};
use super::slot::Slots;
use crate::agent::{Call, Effect, Native, Notice, Output, Scope, ToolError};
use crate::base::Code;
use crate::features::{Feature, Mount};
use crate::sandbox::{self, Exit, Mode};
use crate::services::need;
use crate::services::shell::{self, Dialect, LINE_END, ScriptedCommand, cannot_run, show_live};

const BASH: &str = "Run a command in a bash that keeps its directory, variables and functions from call to \
    call. Commands get no input. Start a server or other long work with `&`.";

const PWSH: &str = "Run a command in a PowerShell that keeps its directory, variables and functions from call to \
    call. Run no program that reads input: it would wait until the timeout. Start a server or other long work with \
    Start-Process or Start-Job.";

const RESET: &str = "[shell reset: the next command starts in the workspace, with a fresh environment]";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ToolConfig {
    backend_type: Option<String>,
    /// The limit on one command; 5 minutes by default.
    timeout_ms: Option<NonZeroU64>,
    /// How much of a command's output is kept; 16,000 by default.
    max_output_chars: Option<NonZeroUsize>,
    description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct PersistentBash(ToolConfig);

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct PersistentPwsh(ToolConfig);

impl Feature for PersistentBash {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-bash-persistent";
    const INJECTS: &'static [&'static str] = &["terminals"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        self.0.add(at.scope, Dialect::Bash, BASH);
        Ok(())
    }
}

impl Feature for PersistentPwsh {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-pwsh-persistent";
    const INJECTS: &'static [&'static str] = &["terminals"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        self.0.add(at.scope, Dialect::Pwsh, PWSH);
        Ok(())
    }
}

impl ToolConfig {
    fn add(mut self, scope: &Scope, dialect: Dialect, description: &str) {
        let description = self.description.take().unwrap_or_else(|| description.to_owned());
        scope.add_tool(
            dialect.tool(),
            description,
            PersistentTool { dialect, config: self, scope: scope.clone() },
        );
        // Kill the shell when the sandbox mode changes, so that its background processes do not keep the old access.
        scope.observe(move |agent, notice| {
            if let Notice::Event(_) = notice
                && let Some(slots) = agent.scope.nearest::<Arc<Slots>>()
                && let Ok(mut slot) = slots.of(dialect).try_lock()
            {
                slot.retire_if_outdated(agent);
            }
        });
    }
}

struct PersistentTool {
    dialect: Dialect,
    config: ToolConfig,
    scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    command: String,
    /// Models know it from the tool that is not persistent. It is for front ends, which read it from the log.
    #[schemars(skip)]
    #[serde(rename = "description")]
    _description: Option<String>,
}

impl PersistentTool {
    fn backend(&self) -> Result<Arc<Terminal>, ToolError> {
        let name = self.config.backend_type.as_deref().unwrap_or(DEFAULT_BACKEND_TYPE);
        let found =
            self.scope.all::<Arc<Terminal>>().into_iter().rfind(|backend| backend.serves(name, self.dialect));
        found.ok_or_else(|| {
            let dialect = self.dialect.tool();
            ToolError::new(
                Code::NoService,
                format!("no terminal row has backendType `{name}` and shellDialect `{dialect}`"),
            )
        })
    }
}

impl Native for PersistentTool {
    type Args = Args;
    const EFFECT: Effect = Effect::Changes;

    async fn run(&self, Args { command, .. }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        if command.trim().is_empty() {
            return Err(ToolError::invalid("the command is empty"));
        }
        // A lasting shell mixes the two streams, which a script reads apart.
        if let Some(scripted) = call.scope.nearest::<ScriptedCommand>() {
            return scripted
                .run(&*need::<dyn shell::Shell>(&self.scope)?, &call.agent, Default::default())
                .await;
        }
        if command.contains('\0') {
            return Err(ToolError::invalid("the command holds a NUL"));
        }
        let (agent, backend) = (&call.agent, self.backend()?);
        let timeout_ms = self.config.timeout_ms.or(backend.timeout_ms).map_or(300_000, NonZeroU64::get);
        let most_bytes = self.config.max_output_chars.map_or(16_000, NonZeroUsize::get);

        let slots = agent.scope.state::<Slots>();
        let mut slot = slots.of(self.dialect).lock().await;
        let (agent_mode, policy) = (agent.mode(), call.command_policy(None, None).await?);
        slot.retire_if_outdated(agent);
        // Cancelling this call drops the shell, so record the reason now. It is cleared if the call is not cancelled.
        let lost = slot.lost.replace("the last command was interrupted");
        let mode = policy.mode;
        let mut shell = match slot.idle.take() {
            Some((shell, _)) => shell,
            None => {
                let start =
                    async { Shell::start(self.dialect, backend.launch(agent, policy)?, most_bytes).await };
                start.await.inspect_err(|_| slot.lost = lost).map_err(cannot_run)?
            }
        };
        let _live = show_live(agent, &call.id, shell.recent_output());
        let ran = tokio::time::timeout(Duration::from_millis(timeout_ms), shell.run(&command)).await;
        slot.lost = None;
        let (ran, output) =
            (ran.ok().transpose().map_err(cannot_run)?, shell.take_output().map_err(cannot_run)?);

        let denied = mode != Mode::DangerFullAccess
            && !matches!(ran, Some(RunOutcome::Status(0)))
            && sandbox::looks_denied(&output);
        let ending = match ran {
            Some(RunOutcome::Status(status)) => {
                slot.idle = Some((shell, agent_mode));
                (status != 0).then(|| format!("[exit code: {status}]"))
            }
            Some(RunOutcome::ShellEnded(Exit { signal: Some(signal), .. })) => {
                Some(format!("[shell killed by signal: {signal}]\n{RESET}"))
            }
            Some(RunOutcome::ShellEnded(Exit { code, .. })) => {
                Some(format!("[shell exited: code {}]\n{RESET}", code.unwrap_or_default()))
            }
            None => Some(format!("[timed out after {timeout_ms}ms]\n{RESET}")),
        };
        let failure = ending.as_ref().and_then(|ending| ending.lines().next());
        let meta = json!({ "commandFailure": failure.map(|marker| marker.trim_matches(['[', ']'])) });
        let parts = [
            lost.map(|why| format!("[shell reset: {why}, so this ran in a fresh one]")),
            Some(
                if output.is_empty() { "(no output)" } else { output.trim_end_matches(LINE_END) }.to_owned(),
            ),
            denied.then(|| sandbox::denial_marker(mode)),
            ending,
        ];
        Ok(Output { meta: Some(meta), ..parts.into_iter().flatten().collect::<Vec<_>>().join("\n").into() })
    }
}
