//! The `bash` and `pwsh` tools.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::background::Running;
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::features::{Feature, Mount};
use crate::sandbox::{self, Mode};
use crate::services::fs::expand_homes;
use crate::services::jobs::Jobs;
use crate::services::shell::{
    Capture, Command, Dialect, Ended, Form, LINE_END, LocalShell, ScriptedCommand, Shell, Variables,
    show_live,
};
use crate::services::{need, permission};

const BASH: &str = "Run a command in a fresh bash with no input. Nothing carries over to the next call, and \
    whatever it starts ends with it. For files, prefer read, edit, glob and grep.";

const PWSH: &str = "Run a command in a fresh PowerShell with no input. Nothing carries over to the next call, and \
    whatever it starts ends with it. Variables of the environment are `$env:NAME`. For files, prefer read, edit, \
    glob and grep.";

const OLD_PWSH: &str = " This is Windows PowerShell 5.1: it has no `&&` or `||`, and `>` writes UTF-16.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ToolConfig {
    enable_run_in_background: Option<bool>,
    /// A command that runs out of time goes on as a job, in place of being killed.
    #[serde(default)]
    promote_on_timeout: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct BashTool(ToolConfig);

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct PwshTool(ToolConfig);

impl Feature for BashTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-bash";
    const INJECTS: &'static [&'static str] = &["shell"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        self.0.add(at.scope, Dialect::Bash, BASH.to_owned());
        Ok(())
    }
}

impl Feature for PwshTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-pwsh";
    const INJECTS: &'static [&'static str] = &["shell"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let program = at.scope.service::<LocalShell>().and_then(|shell| shell.pwsh().ok());
        let is_old = program
            .is_some_and(|path| path.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("powershell")));
        self.0.add(at.scope, Dialect::Pwsh, [PWSH, if is_old { OLD_PWSH } else { "" }].concat());
        Ok(())
    }
}

impl ToolConfig {
    fn add(self, scope: &Scope, dialect: Dialect, description: String) {
        let background = self.enable_run_in_background != Some(false);
        let promote = background && self.promote_on_timeout;
        scope.add_tool(
            dialect.tool(),
            description,
            ShellTool { dialect, scope: scope.clone(), background, promote },
        );
    }
}

struct ShellTool {
    dialect: Dialect,
    scope: Scope,
    background: bool,
    promote: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    command: String,
    /// What it does, in a few words, for the user.
    #[expect(dead_code, reason = "front ends read it from the call")]
    description: Option<String>,
    #[serde(rename = "timeoutMs")]
    timeout_ms: Option<NonZeroU64>,
    /// Where to run it; the workspace by default.
    workdir: Option<String>,
    /// Return a job id at once. No timeout applies.
    run_in_background: Option<bool>,
    /// Only to retry after a sandbox denial.
    #[schemars(with = "Option<permission::WiderMode>")]
    sandbox_permissions: Option<Mode>,
    justification: Option<String>,
}

impl Native for ShellTool {
    type Args = Args;
    const EFFECT: Effect = Effect::Changes;
    const RETURNS: Option<&str> = Some(
        "{ exitCode: number | null; timedOut: boolean; stdout: { text: string }; stderr: { text: string } }",
    );

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        if args.command.trim().is_empty() {
            return Err(ToolError::invalid("the command is empty"));
        }
        let (agent, shell) = (&call.agent, need::<dyn Shell>(&self.scope)?);
        let jobs = Jobs::for_background_call(agent, args.run_in_background, self.background)?;
        let policy = call.command_policy(args.sandbox_permissions, args.justification.as_deref()).await?;
        let (mode, limits) = (policy.mode, shell.limits().await?);
        let timeout = args
            .timeout_ms
            .map_or(limits.timeout, |ms| Duration::from_millis(ms.get()))
            .min(limits.max_timeout);
        let cwd = args.workdir.map_or_else(
            || agent.directory(),
            |folder| agent.directory().join(expand_homes(&folder, &agent.host().env.home)),
        );
        let mut env = BTreeMap::new();
        for variables in agent.scope.all::<Arc<dyn Variables>>() {
            env.extend(variables.of(call).await?);
        }
        if let Some(scripted) = call.scope.nearest::<ScriptedCommand>() {
            return scripted.run(&*shell, agent, env).await;
        }
        let command = Command {
            agent: Arc::downgrade(agent),
            script: args.command,
            dialect: self.dialect,
            form: Form::Tool,
            cwd,
            env,
            timeout: None,
            policy,
        };
        if let Some(jobs) = jobs {
            let most_bytes = jobs.retain_bytes.unwrap_or(limits.output_bytes);
            let running = Running::new(shell, command, || Capture::new(most_bytes));
            return Ok(running.into_job(&jobs, agent)?.started());
        }

        let promote_to = self.promote.then(|| Jobs::available_to(agent).ok()).flatten();
        let command = Command { timeout: promote_to.is_none().then_some(timeout), ..command };
        let mut running = Running::new(shell, command, || Capture::spilling(limits.output_bytes, call));
        let streams = running.streams.clone();
        let _live = show_live(agent, &call.id, move || streams.recent());
        let ended @ Ended { exit, timed_out } = match promote_to {
            None => (&mut running.end).await?,
            Some(jobs) => match tokio::time::timeout(timeout, &mut running.end).await {
                Ok(ended) => ended?,
                Err(_) => {
                    let job = running.into_job(&jobs, agent)?;
                    let marker =
                        format!("[still running after {}ms, as job {}]", timeout.as_millis(), job.id);
                    return Ok(Output { value: job.started().value, ..(job.read().1 + &marker).into() });
                }
            },
        };

        let (stdout, stderr) = (running.streams.stdout.finish().await, running.streams.stderr.finish().await);
        let denied = mode != Mode::DangerFullAccess
            && exit.code != Some(0)
            && (sandbox::looks_denied(&stderr) || sandbox::looks_denied(&stdout));
        let parts = [
            Some(stdout.trim_end_matches(LINE_END).to_owned()).filter(|text| !text.is_empty()),
            (!stderr.is_empty()).then(|| format!("[stderr]\n{}", stderr.trim_end_matches(LINE_END))),
            (stdout.is_empty() && stderr.is_empty()).then(|| "(no output)".to_owned()),
            denied.then(|| permission::denial(&call.agent, mode, "command")),
            timed_out.then(|| format!("[timed out after {}ms]", timeout.as_millis())),
            exit.signal.map(|signal| format!("[killed by signal: {signal}]")),
            exit.code.filter(|code| *code != 0).map(|code| format!("[exit code: {code}]")),
        ];
        let value = json!({
            "exitCode": exit.code, "signal": exit.signal, "timedOut": timed_out,
            "stdout": { "text": stdout }, "stderr": { "text": stderr },
        });
        let (meta, text) = (
            json!({ "commandFailure": ended.failure() }),
            parts.into_iter().flatten().collect::<Vec<_>>().join("\n"),
        );
        Ok(Output { value: Some(value), meta: Some(meta), ..text.into() })
    }
}
