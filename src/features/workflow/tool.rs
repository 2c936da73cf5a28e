//! The `workflow` tool.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::cost::{self, AskAbove, Decision};
use super::start::{Args, Prepared, failed, prepare};
use crate::agent::{Agent, Call, Effect, Native, Output, Scope, ToolError};
use crate::features::{Feature, Mount};
use crate::services::jobs::{Jobs, NewJob};
use crate::services::shell::Dialect;
use crate::services::{need, portable};
use crate::workflow::{Outcome, RunLimits, Runner};

const DESCRIPTION: &str = "Run a JavaScript script that hands work to many child agents. Use it when the same job \
applies to dozens of files or items. The script is a function body with top-level await; `return` a JSON value. \
It has no files, network or timers, only:
- agent(prompt, {label?, phase?, schema?, provider?, model?, effort?, agentType?, isolation?, check?, tries?, writes?, maxSteps?, timeoutMs?}): runs a fresh child, which sees only the prompt. \
Gives its answer, an object matching the JSON Schema if one is given, or null if it failed. \
With isolation: 'worktree' it edits its own checkout of HEAD, and its changes go to a branch that the result names. \
`check` is a command that must pass after it answers; if not, the child gets the output and goes on, up to `tries` (3) times. `writes` lists the paths or globs that it may change.
- agent({run: command}): runs a command with no model, and gives {exitCode, stdout, stderr}. A command is a SHELL string or a list of arguments. Never ask a child just to run one.
- parallel([() => ..., ...]): runs functions together; one that throws gives null.
- pipeline(items, ...stages): takes each item through the stages independently; a stage gets (previous, item, index).
- phase(title), log(text): progress for the user.
- args: the `args` given here.
To change many files, give `branch` and `check`: each child then works in its own worktree, and the changes land as commits on one branch that always passes `check`.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct WorkflowTool {
    tool_name: Option<String>,
    max_result_chars: Option<NonZeroUsize>,
    enable_run_in_background: Option<bool>,
}

impl Feature for WorkflowTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-workflow";
    const INJECTS: &'static [&'static str] = &["workflowEngine"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let tool = Workflow {
            scope: at.scope.clone(),
            most_chars: self.max_result_chars.map_or(50_000, NonZeroUsize::get),
            background: self.enable_run_in_background != Some(false),
        };
        let description = DESCRIPTION.replace("SHELL", Dialect::PLATFORM.language());
        at.scope.add_tool(self.tool_name.as_deref().unwrap_or("workflow"), description, tool);
        Ok(())
    }
}

struct Workflow {
    scope: Scope,
    most_chars: usize,
    background: bool,
}

impl Native for Workflow {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;
    const RETURNS: Option<&str> = Some("unknown");

    /// Not offered to children: each has a single task, and the description would cost tokens in every one.
    fn is_offered(&self, agent: &Agent) -> bool {
        !agent.is_child()
    }

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let (agent, limits) = (&call.agent, *need::<RunLimits>(&self.scope)?);
        let limits = RunLimits { cost: self.scope.nearest().map(|AskAbove(dollars)| dollars), ..limits };
        let jobs = Jobs::for_background_call(agent, args.run_in_background, self.background)?;
        let prepared = prepare(args, agent, runner(agent, limits)?).await?;
        prepared.announce(call)?;
        let (label, most_chars) = (prepared.name.clone(), self.most_chars);
        let Some(jobs) = jobs else { return execute(prepared, call, limits, most_chars, &call.cancel).await };
        let (new, call) =
            (NewJob { kind: "workflow".into(), label, awaited: true, stream: None }, call.clone());
        let job = jobs.start(agent, new, |stop| async move {
            execute(prepared, &call, limits, most_chars, &stop).await.into()
        })?;
        Ok(job.started())
    }
}

fn runner(agent: &Agent, limits: RunLimits) -> Result<Runner, ToolError> {
    let mut template = agent.child_spec()?;
    portable::install(&mut template);
    Ok(Runner { template, limits, watcher: agent.scope.nearest(), branch: None })
}

/// Executes a run, and resumes it for as long as the user raises the limit on its cost.
async fn execute(
    Prepared { mut run, name, .. }: Prepared,
    call: &Call,
    mut limits: RunLimits,
    most_chars: usize,
    cancel: &CancellationToken,
) -> Result<Output, ToolError> {
    let warnings = run.warnings().await.map_err(failed)?;
    loop {
        let outcome = run.execute(cancel).await;
        match cancel.run_until_cancelled(cost::ask_if_at_limit(call, &name, &outcome)).await.flatten() {
            None => return report(outcome, &name, warnings, most_chars),
            Some(Decision::Stop(reason)) => {
                let Outcome { summary, .. } = outcome;
                return Err(failed(format!(
                    "workflow \"{name}\" stopped ({}): {reason}\n{}\n{}\
                     Do not start it anew. If the user wants it finished, call again with resume: \"{}\"",
                    summary.counts(),
                    summary.tokens(),
                    summary.failures(20),
                    summary.id
                )));
            }
            Some(Decision::GoOn(limit)) => limits.cost = limit,
        }
        run = prepare(Args::resuming(&outcome.summary.id), &call.agent, runner(&call.agent, limits)?)
            .await?
            .run;
    }
}

/// Formats the outcome for the model.
fn report(
    outcome: Outcome,
    name: &str,
    warnings: Vec<String>,
    most_chars: usize,
) -> Result<Output, ToolError> {
    let summary = &outcome.summary;
    let mut notes = format!("{}\n{}", summary.tokens(), summary.failures(20));
    notes.extend(summary.branches.iter().map(|(label, branch)| format!("branch of {label}: {branch}\n")));
    notes.extend(summary.notes.iter().take(20).map(|(label, note)| format!("note on {label}: {note}\n")));
    notes.extend(warnings.into_iter().chain(summary.landing()).map(|line| line + "\n"));
    if (summary.ended() > 0 || summary.branch.is_some()) && outcome.resume_command().is_some() {
        notes += &format!("To run only what is left, call again with resume: \"{}\"\n", summary.id);
    }
    let value =
        outcome.result.map_err(|stop| failed(format!("workflow \"{name}\" failed: {stop}\n{notes}")))?;

    let mut json = format!("{value:#}");
    if let Some((cut, _)) = json.char_indices().nth(most_chars) {
        json.replace_range(cut.., "\n[result truncated: return less from the script]");
    }
    let text = format!("workflow \"{name}\" completed ({}).\n{notes}Return value:\n{json}", summary.counts());
    Ok(Output { value: Some(value), ..text.into() })
}
