//! The `working_directory` tool, which reads or changes where relative paths and new commands start.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, Call, Context, Effect, Native, Output, Section, Text, ToolError};
use crate::base::os;
use crate::features::{Feature, Mount};
use crate::services::fs::absolute_path;

const DESCRIPTION: &str = "Show the working directory, or change it with `cd`. Relative paths and new commands start \
    there. Open shells, running commands and the sandbox do not move.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WorkingDirectoryTool {}

impl Feature for WorkingDirectoryTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-working-directory";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add(Context(Section::new("working-directory:current", 1.0, Text::computed(context))));
        at.scope.add_tool("working_directory", DESCRIPTION, self);
        Ok(())
    }
}

/// The directory of a run's child, by a name that is the same in every clone and worktree.
fn portable_name(agent: &Agent) -> Option<String> {
    let directory = agent.directory();
    let relative = os::below(&directory, &agent.cwd).filter(|_| agent.stays_in_workspace())?;
    Some(match &*os::slashed(relative) {
        "" => "the top of the workspace".to_owned(),
        path => format!("{path} in the workspace"),
    })
}

/// Other agents learn of a move from the description of their workspace, which for a run's children is fixed.
fn context(agent: &Agent) -> String {
    let name = portable_name(agent).filter(|_| agent.directory() != agent.cwd);
    let sentence = |name: String| {
        format!(
            "You have since moved to {}: that is now `.`. Paths in messages to you still start at the top.",
            name.replace("{{", "{ {")
        )
    };
    name.map(sentence).unwrap_or_default()
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Args {
    /// A folder that exists.
    cd: Option<String>,
}

impl Native for WorkingDirectoryTool {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;
    const RETURNS: Option<&str> = Some("{ cwd: string }");

    async fn run(&self, Args { cd }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let agent = &call.agent;
        if let Some(typed) = cd {
            if typed.is_empty() {
                return Err(ToolError::invalid("`cd` is empty; leave it out to see the directory"));
            }
            let path = absolute_path(&typed, &agent.directory(), &agent.host().env.home);
            agent.enter(&path.map_err(ToolError::invalid)?)?;
        }
        let cwd = agent.directory().to_string_lossy().into_owned();
        Ok(Output { value: Some(json!({ "cwd": cwd })), ..portable_name(agent).unwrap_or(cwd).into() })
    }
}
