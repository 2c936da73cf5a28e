//! Turns the arguments of the `workflow` tool into a new or a resumed run.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::{Agent, Call, ToolError};
use crate::base::{Code, parse_json};
use crate::script::{Meta, Script};
use crate::session::Body;
use crate::workflow::{
    Branch, BranchOptions, CommandLine, Folder, Reopened, Run, RunCommand, Runner, Source,
};

/// The event that names the run of a call, and has its script.
pub(crate) const START_EVENT: &str = "workflow/started";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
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
    pub run_in_background: Option<bool>,
}

impl Args {
    pub(super) fn resuming(id: &str) -> Self {
        Self { resume: Some(id.to_owned()), ..Self::default() }
    }
}

/// A run that is ready to execute.
pub(super) struct Prepared {
    pub run: Run,
    pub name: String,
    id: String,
    script: String,
}

impl Prepared {
    /// Tells front ends which run belongs to `call`.
    pub(super) fn announce(&self, call: &Call) -> Result<(), ToolError> {
        let data = json!({ "callId": call.id, "runId": self.id, "name": self.name, "script": self.script });
        call.agent.record(Body::other(START_EVENT, data));
        Ok(call.agent.checkpoint()?)
    }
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

pub(super) fn failed(cause: impl ToString) -> ToolError {
    ToolError::new(Code::WorkflowFailed, cause.to_string())
}

async fn open_branch(runner: &mut Runner, options: Option<BranchOptions>) -> Result<(), ToolError> {
    if let Some(options) = options {
        runner.branch = Some(Branch::open(options, &runner.template).await.map_err(failed)?);
    }
    Ok(())
}

/// Creates or resumes a run.
pub(super) async fn prepare(
    Args { meta, script, args, resume, branch, check, setup, .. }: Args,
    agent: &Agent,
    mut runner: Runner,
) -> Result<Prepared, ToolError> {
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
        let (id, source) = (folder.id.clone(), source(meta, text.clone())?);
        open_branch(&mut runner, branch.map(|name| BranchOptions { name, check, setup, base: None })).await?;
        let run = Run::begin(folder, source, args, false, runner).map_err(failed)?;
        return Ok(Prepared { run, name, id, script: text });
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
    let run = run.resume(source(meta.unwrap_or(recorded), text.clone())?, runner).map_err(failed)?;
    Ok(Prepared { run, name, id, script: text })
}
