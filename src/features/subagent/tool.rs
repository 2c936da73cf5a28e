//! The tool that starts a child. It has only the arguments that its row turns on.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::routes::{AllowedModels, Choice};
use super::row::{BackgroundMode, SubagentTool};
use crate::agent::{Agent, Call, Effect, Output, Scope, Tool, ToolError};
use crate::base::Failure;
use crate::llm::{Message, Route, ToolSchema};
use crate::services::jobs::{Jobs, NewJob};
use crate::services::need;
use crate::services::subagents::{AgentOptions, Request, Run, Subagents, may_delegate};

const SPAWN: &str = "Hand a task to a new agent, to keep its reading out of your context. It sees only `prompt`, \
    so give it all that it needs; you get its last message. Start independent ones in the same message.";
const FORK: &str = "Hand a task to a new agent that has seen the finished turns of this conversation, but not \
    the current one. You get its last message.";

pub(super) struct Delegation {
    schema: Arc<ToolSchema>,
    row: SubagentTool,
    routes: Option<AllowedModels>,
    scope: Scope,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Args {
    description: String,
    prompt: String,
    run_in_background: Option<bool>,
    provider: Option<String>,
    model: Option<String>,
    reasoning_effort: Option<String>,
    agent_preset: Option<String>,
}

impl Delegation {
    pub(super) fn new(row: SubagentTool, forks: bool, routes: Option<AllowedModels>, scope: Scope) -> Self {
        let mut properties = json!({
            "description": { "type": "string", "description": "3 to 5 words" },
            "prompt": { "type": "string" },
        });
        if row.has_background() {
            let description = match row.background_mode {
                Some(BackgroundMode::OneShot) => "Get a job id at once, and a notice when it ends.",
                Some(BackgroundMode::Continuable) => {
                    "Default true: you get its id at once, and its answer later."
                }
                None => "Get its id at once, and its answer later.",
            };
            properties["run_in_background"] = json!({ "type": "boolean", "description": description });
        }
        if routes.is_some() {
            properties["provider"] = json!({ "type": "string", "description": "Give it with `model`." });
            properties["model"] = json!({ "type": "string", "description": "See list_subagent_models." });
            properties["reasoning_effort"] = json!({ "type": "string" });
        }
        if !row.allowed_agent_presets.is_empty() {
            properties["agent_preset"] = json!({ "type": "string", "enum": row.allowed_agent_presets });
        }
        let parameters =
            json!({ "type": "object", "properties": properties, "required": ["description", "prompt"] });
        let schema = ToolSchema::new(row.name(), if forks { FORK } else { SPAWN }, parameters);
        Self { schema, row, routes, scope }
    }

    fn request(&self, args: Args, parent: &Agent) -> Result<Request, ToolError> {
        let Args { description, prompt, provider, model, reasoning_effort, agent_preset, .. } = args;
        if prompt.trim().is_empty() {
            return Err(ToolError::invalid("`prompt` is empty"));
        }
        let presets = &self.row.allowed_agent_presets;
        if let Some(preset) = agent_preset.as_ref().filter(|preset| !presets.contains(preset)) {
            return Err(ToolError::invalid(format!("the preset {preset:?} is not among {presets:?}")));
        }
        let route =
            self.route(AgentOptions { provider, model, reasoning_effort, max_tokens: None }, parent)?;
        let label = description.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Request {
            profile: self.row.profile(label, agent_preset),
            prompt: Message::user(prompt),
            route,
            id: None,
        })
    }

    fn route(&self, chosen: AgentOptions, parent: &Agent) -> Result<Option<Route>, ToolError> {
        let configured = self.row.agent_options.as_ref().map(|options| options.over(parent.route()));
        match (&self.routes, chosen.provider.clone(), chosen.model.clone()) {
            (_, None, None) if chosen.reasoning_effort.is_none() => return Ok(configured),
            (None, ..) => {
                return Err(ToolError::invalid(
                    "choosing a model is not allowed for this tool; leave out provider, model and reasoning_effort",
                ));
            }
            (Some(routes), Some(provider), Some(model)) => routes.check(&Choice { provider, model })?,
            (Some(_), None, None) => {}
            (Some(_), ..) => return Err(ToolError::invalid("give `provider` and `model` together")),
        }
        Ok(Some(chosen.over(configured.unwrap_or_else(|| parent.route()))))
    }
}

#[async_trait]
impl Tool for Delegation {
    fn schema(&self) -> &Arc<ToolSchema> {
        &self.schema
    }

    fn is_offered(&self, agent: &Agent) -> bool {
        may_delegate(agent)
    }

    /// Counts as read-only so that children run in parallel. Any changes are made by the child's own tool calls.
    async fn effect(&self, _: &Value) -> Effect {
        Effect::Reads
    }

    async fn run(&self, call: &Arc<Call>) -> Result<Output, ToolError> {
        let args: Args = call.args()?;
        let (parent, mode) = (&call.agent, self.row.background_mode);
        let by_default = self.row.has_background() && mode == Some(BackgroundMode::Continuable);
        let in_background = args.run_in_background.unwrap_or(by_default);
        if in_background && !self.row.has_background() {
            return Err(ToolError::invalid("this tool does not run in the background"));
        }
        let (subagents, request) = (need::<Subagents>(&self.scope)?, self.request(args, parent)?);
        if in_background && mode == Some(BackgroundMode::OneShot) {
            return start_job(&subagents, parent, request).await;
        }
        let (text, value) = if !in_background {
            let run = subagents.start(parent, request, None).await?;
            let (id, answer) = (run.id.clone(), answer(run).await?);
            let output = json!([{ "type": "text", "text": answer }]);
            (answer, json!({ "kind": "foreground", "runId": id, "output": output }))
        } else {
            let (id, _) = subagents.start_continuable(parent, request).await?;
            (format!("started subagent {id}"), json!({ "kind": "continuable", "subagentId": id }))
        };
        Ok(Output { value: Some(value), ..text.into() })
    }
}

async fn start_job(
    subagents: &Subagents,
    parent: &Arc<Agent>,
    request: Request,
) -> Result<Output, ToolError> {
    let new =
        NewJob { kind: "subagent".into(), label: request.profile.label.clone(), awaited: true, stream: None };
    let (jobs, run) = (Jobs::available_to(parent)?, subagents.start(parent, request, None).await?);
    let job = jobs.start(parent, new, |stop| async move {
        let answer = stop.run_until_cancelled(answer(run)).await;
        answer.map(|answer| answer.map(Output::from).map_err(ToolError::from).into()).unwrap_or_default()
    })?;
    Ok(job.started())
}

async fn answer(run: Run) -> Result<String, Failure> {
    let answer = run.ended().await.answer();
    answer.map_err(|failure| Failure { message: format!("the subagent failed: {failure}"), ..failure })
}
