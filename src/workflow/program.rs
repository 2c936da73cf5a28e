//! A child that is another program. Its start is a tool call, so that a script gains nothing by it that its
//! author's own tools lack.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::call::AgentCall;
use super::command::{idle_agent, scripted_call};
use crate::agent::{Call, Effect, Output, Restriction, Spec, Tool, ToolError};
use crate::base::{Code, Failure};
use crate::llm::ToolSchema;
use crate::sandbox::ProcessLock;
use crate::script::Meta;
use crate::services::portable::FolderNames;
use crate::services::subagents::{Program, ProgramTool};

const WORKTREE_NOTE: &str = "You are in a git worktree of your own. Do not stage, commit or stash: your changes are \
    committed when you finish.";

#[derive(Clone)]
pub(super) struct ProgramChild {
    /// With the model and the effort of the call.
    pub program: Program,
    /// The tool that guards see.
    tool: Arc<ToolSchema>,
}

impl ProgramChild {
    /// Refuses the options of `call` that the program cannot honour.
    pub(super) fn new(
        mut program: Program,
        call: &AgentCall,
        meta: Option<&Meta>,
        spec: &Spec,
        is_in_place: bool,
    ) -> Result<Self, String> {
        let (route, name) = (call.route(program.route.clone(), meta), program.name().to_owned());
        let options = [
            ("provider", route.provider != name),
            ("model", !program.takes_model && !route.model.is_empty()),
            ("effort", !program.takes_model && route.reasoning_effort.is_some()),
            ("maxSteps", call.options.max_steps.is_some()),
        ];
        program.refuse(&options).map_err(|failure| failure.message)?;
        if let Some((effort, known)) = route.reasoning_effort.as_deref().zip(program.efforts)
            && !known.contains(&effort)
        {
            return Err(format!("`{name}` has no effort `{effort}`; choose one of {}", known.join(", ")));
        }
        if is_in_place && call.options.writes.as_ref().is_some_and(|paths| !paths.is_empty()) {
            return Err(format!(
                "in place, `{name}` cannot be kept to some files; give `writes: []`, or use --branch"
            ));
        }
        if !is_in_place && program.folder.is_some() {
            return Err(format!(
                "the row of `{name}` sets `cwd`, so it cannot work in a worktree; remove `cwd`"
            ));
        }
        let tool = match spec.preset.scope.all::<ProgramTool>().into_iter().rfind(|row| row.provider == name)
        {
            Some(ProgramTool { tool, .. }) => tool,
            None if spec.parent.is_none() => format!("subagent_{}", name.replace('-', "_")),
            None => {
                return Err(format!("this agent has no tool for `{name}`, so its scripts cannot start it"));
            }
        };
        program.route = route;
        Ok(Self { program, tool: ToolSchema::new(tool, "", json!({ "type": "object" })) })
    }

    /// Runs the program once, in the sandbox and through the guards of an agent of `spec`.
    pub(super) async fn answer(
        &self,
        spec: Spec,
        label: &str,
        mut prompt: String,
    ) -> Result<String, Failure> {
        let (agent, cancel, tool) = (idle_agent(spec).await?, CancellationToken::new(), &self.tool.name);
        if !agent.scope.binding::<Arc<Restriction>>().iter().all(|restriction| restriction.admits(tool)) {
            let message = format!("the preset `{}` does not allow the tool `{tool}`", agent.preset.id);
            return Err(Failure::new(Code::Denied, message));
        }
        agent.scope.add::<Arc<dyn Tool>>(Arc::new(self.clone()));
        let is_in_worktree = agent.scope.nearest::<ProcessLock>().is_some();
        if is_in_worktree {
            prompt = format!("{WORKTREE_NOTE}\n\n{prompt}");
        }
        let arguments = json!({ "description": label, "prompt": prompt });
        let call = scripted_call(&agent, "workflow:program", tool, arguments, &cancel);
        let _cancel_on_drop = cancel.drop_guard_ref();
        let result = call.execute().await;
        let mut text = result.text();
        if is_in_worktree {
            FolderNames::of_checkout(&agent.cwd).shorten(&mut text);
        }
        match result.error {
            Some(error) => Err(Failure::new(error.code, text.trim_start_matches("Error: "))),
            None => Ok(text),
        }
    }
}

#[async_trait]
impl Tool for ProgramChild {
    fn schema(&self) -> &Arc<ToolSchema> {
        &self.tool
    }

    async fn effect(&self, _: &Value) -> Effect {
        Effect::Changes
    }

    async fn run(&self, call: &Arc<Call>) -> Result<Output, ToolError> {
        let prompt = call.arguments["prompt"].as_str().unwrap_or_default().to_owned();
        let mut run = self.program.task(prompt, call.agent.directory());
        call.agent.run_hook(&mut run).await?;
        Ok(run.report.last_message.into())
    }
}

/// A program sends its own requests, so qdsh can neither count them nor hold one back.
pub(super) fn check_limits(name: &str, has_budget: bool, has_max_steps: bool) -> Result<(), Failure> {
    let (code, limit) = match (has_budget, has_max_steps) {
        (true, _) => (Code::NoPrice, "--max-cost and --max-tokens"),
        (_, true) => (Code::UnsupportedCapability, "--max-steps"),
        _ => return Ok(()),
    };
    let message = format!(
        "`{name}` is another program and sends its own requests, so {limit} cannot hold; start a run without such a \
        limit, and use --max-agents and `timeoutMs`"
    );
    Err(Failure::new(code, message))
}
