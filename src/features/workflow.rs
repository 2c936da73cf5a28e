//! The limits of workflow runs, and the `workflow` tool with which a model starts one.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Feature, Mount};
use crate::agent::{Agent, Call, Effect, Native, Output, Scope, ToolError};
use crate::base::{Code, parse_json};
use crate::script::{Meta, Script};
use crate::services::jobs::{Jobs, NewJob};
use crate::services::{need, portable};
use crate::workflow::{
    Branch, BranchOptions, ChildSlots, CommandLine, Folder, Reopened, Run, RunCommand, RunLimits, Runner,
    Source,
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Engine {
    #[expect(dead_code, reason = "it has one value; any other is refused")]
    provider: Option<WorkflowChildProvider>,
    /// Children at once; 0 means the default, 16.
    #[serde(default)]
    max_concurrent_agents: usize,
    max_total_agents: Option<NonZeroUsize>,
    max_items_per_call: Option<NonZeroUsize>,
    /// How long a script may compute without waiting for a child.
    sync_timeout_ms: Option<NonZeroU64>,
    /// The requests that a child may make, unless its call gives `maxSteps`.
    max_steps: Option<NonZeroU32>,
    /// How long a check, a set-up or a command may run; 30 minutes by default.
    check_timeout_ms: Option<NonZeroU64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Provider")]
enum WorkflowChildProvider {
    Spawn,
}

impl Feature for Engine {
    const NAME: &'static str = "@deepseek-ai/dsh-workflow-ptc";
    const PROVIDES: &'static [&'static str] = &["workflowEngine"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let usual = RunLimits::default();
        let limits = RunLimits {
            width: NonZeroUsize::new(self.max_concurrent_agents).map_or(usual.width, NonZeroUsize::get),
            agents: self.max_total_agents.map_or(usual.agents, NonZeroUsize::get),
            items: self.max_items_per_call.map_or(usual.items, NonZeroUsize::get),
            spin: self.sync_timeout_ms.map_or(usual.spin, |ms| Duration::from_millis(ms.get())),
            steps: self.max_steps.map(NonZeroU32::get),
            check_timeout_ms: self.check_timeout_ms.map_or(usual.check_timeout_ms, NonZeroU64::get),
            ..usual
        };
        at.scope.provide(Arc::new(limits));
        ChildSlots::install(at.scope, limits.width);
        Ok(())
    }
}

const DESCRIPTION: &str = "Run a JavaScript script that hands work to many child agents. Use it when the same job \
applies to dozens of files or items. The script is a function body with top-level await; `return` a JSON value. \
It has no files, network or timers, only:
- agent(prompt, {label?, phase?, schema?, provider?, model?, effort?, agentType?, isolation?, check?, tries?, writes?, maxSteps?, timeoutMs?}): runs a fresh child, which sees only the prompt. \
Gives its answer, an object matching the JSON Schema if one is given, or null if it failed. \
With isolation: 'worktree' it edits its own checkout of HEAD, and its changes go to a branch that the result names. \
`check` is a command that must pass after it answers; if not, the child gets the output and goes on, up to `tries` (3) times. `writes` lists the paths or globs that it may change.
- agent({run: command}): runs a command with no model, and gives {exitCode, stdout, stderr}. A command is a bash string or a list of arguments. Never ask a child just to run one.
- parallel([() => ..., ...]): runs functions together; one that throws gives null.
- pipeline(items, ...stages): takes each item through the stages independently; a stage gets (previous, item, index).
- phase(title), log(text): progress for the user.
- args: the `args` given here.
To change many files, give `branch` and `check`: each child then works in its own worktree, and the changes land as commits on one branch that always passes `check`.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct WorkflowTool {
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
        at.scope.add_tool(self.tool_name.as_deref().unwrap_or("workflow"), DESCRIPTION, tool);
        Ok(())
    }
}

struct Workflow {
    scope: Scope,
    most_chars: usize,
    background: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    meta: Option<Meta>,
    script: Option<String>,
    #[serde(default)]
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    args: Value,
    /// The id of an earlier run to go on with; finished children are not run again. Give `script` only to change it.
    resume: Option<String>,
    /// A git branch to land the changes on. The user's checkout is left alone.
    branch: Option<String>,
    /// The project's tests. A change that fails them goes back to its child.
    #[schemars(with = "Option<String>")]
    check: Option<CommandLine>,
    /// Runs once in each worktree, to install what the checks need.
    #[schemars(with = "Option<String>")]
    setup: Option<CommandLine>,
    /// Return a job id at once.
    run_in_background: Option<bool>,
}

fn source(meta: Meta, text: String) -> Result<Source, ToolError> {
    let script = Script::from_tool(meta, text.clone())
        .map_err(|fault| ToolError::new(Code::ScriptParse, fault.to_string()))?;
    Ok(Source { script, text, path: None })
}

/// Reads `args` that came as JSON text. Left as a string, each field that the script reads would be `undefined`.
fn structured(args: Value) -> Result<Value, ToolError> {
    match args.as_str().filter(|text| text.trim_start().starts_with(['{', '['])) {
        Some(text) => parse_json(text).map_err(|error| {
            ToolError::invalid(format!("`args` is text that is not valid JSON: {error}; send an object"))
        }),
        None => Ok(args),
    }
}

fn failed(cause: impl ToString) -> ToolError {
    ToolError::new(Code::WorkflowFailed, cause.to_string())
}

async fn open_branch(runner: &mut Runner, options: Option<BranchOptions>) -> Result<(), ToolError> {
    if let Some(options) = options {
        runner.branch = Some(Branch::open(options, &runner.template).await.map_err(failed)?);
    }
    Ok(())
}

/// Creates or resumes a run, and returns it with its name.
async fn prepare(
    Args { meta, script, args, resume, branch, check, setup, .. }: Args,
    agent: &Agent,
    mut runner: Runner,
) -> Result<(Run, String), ToolError> {
    let (home, args) = (&agent.host().env.home, structured(args)?);
    let [check, setup] =
        [check, setup].map(|given| given.map(|command| RunCommand { command, guarded: true }));
    let Some(id) = resume else {
        if branch.is_none() && (check.is_some() || setup.is_some()) {
            return Err(ToolError::invalid(
                "`check` and `setup` need `branch`; in place, give each child a `check`",
            ));
        }
        let (meta, text) =
            meta.zip(script).ok_or_else(|| ToolError::invalid("a new run needs `meta` and `script`"))?;
        let (name, folder) = (meta.name.clone(), Folder::fresh(home, None).map_err(failed)?);
        let source = source(meta, text)?;
        open_branch(&mut runner, branch.map(|name| BranchOptions { name, check, setup, base: None })).await?;
        return Ok((Run::begin(folder, source, args, false, runner).map_err(failed)?, name));
    };
    let run = Reopened::open(Folder::find(home, &id).map_err(failed)?).map_err(failed)?;
    let Some(recorded) = run.header.meta.clone().filter(|_| run.header.cwd == agent.cwd) else {
        return Err(failed(format!(
            "this tool did not start `{id}` in this workspace; the user can run: qdsh workflow resume {id}"
        )));
    };
    if !args.is_null() && args != run.header.args {
        return Err(ToolError::invalid("a run keeps its `args`; leave them out, or start a new run"));
    }
    let options = run.branch_with(check, setup).map_err(failed)?;
    if branch.is_some() && branch.as_ref() != options.as_ref().map(|options| &options.name) {
        return Err(ToolError::invalid("a run keeps its `branch`; leave it out, or start a new run"));
    }
    open_branch(&mut runner, options).await?;
    let (name, text) = (recorded.name.clone(), script.map_or_else(|| run.text(), Ok).map_err(failed)?);
    Ok((run.resume(source(meta.unwrap_or(recorded), text)?, runner).map_err(failed)?, name))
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
        let mut template = agent.child_spec()?;
        portable::install(&mut template);
        let runner = Runner { template, limits, watcher: agent.scope.nearest(), branch: None };
        let jobs = Jobs::for_background_call(agent, args.run_in_background, self.background)?;
        let ((run, name), most_chars) = (prepare(args, agent, runner).await?, self.most_chars);
        let Some(jobs) = jobs else { return execute(run, &name, most_chars, &call.cancel).await };
        let new = NewJob { kind: "workflow".into(), label: name.clone(), awaited: true, stream: None };
        let job = jobs
            .start(agent, new, |stop| async move { execute(run, &name, most_chars, &stop).await.into() })?;
        Ok(job.started())
    }
}

/// Executes a run to completion, and formats the outcome for the model.
async fn execute(
    run: Run,
    name: &str,
    most_chars: usize,
    cancel: &CancellationToken,
) -> Result<Output, ToolError> {
    let warnings = run.warnings().await.map_err(failed)?;
    let outcome = run.execute(cancel).await;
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
