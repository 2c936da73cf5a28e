//! The `tools` service.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::methods::Request;
use super::paths::CallPath;
use super::results::{GivenResult, show_result};
use super::{Bridge, Callback, Function, Held, Methods, misuse, views};
use crate::agent::{Call, Effect, Guard, Output, Restriction, ScopeId, Tool, ToolError, ToolResult};
use crate::base::{Code, Failure};
use crate::features::code::{Presentation, type_of};
use crate::llm::ToolSchema;
use crate::session::ToolView;

struct PluginTool {
    schema: Arc<ToolSchema>,
    returns: String,
    run: Callback,
    is_concurrency_safe: Option<Callback>,
    present_call: Option<Callback>,
    present_result: Option<Callback>,
    timeout: Option<Duration>,
}

#[async_trait]
impl Tool for PluginTool {
    fn schema(&self) -> &Arc<ToolSchema> {
        &self.schema
    }

    fn returns(&self) -> Option<&str> {
        Some(&self.returns)
    }

    async fn effect(&self, arguments: &Value) -> Effect {
        match &self.is_concurrency_safe {
            Some(ask) if ask.call(None, arguments).await == Ok(true) => Effect::Reads,
            _ => Effect::Changes,
        }
    }

    async fn present(&self, call: &Arc<Call>, result: Option<&ToolResult>) -> Option<ToolView> {
        let presenter = if result.is_some() { &self.present_result } else { &self.present_call };
        views::present(presenter.as_ref()?, call, result).await
    }

    async fn run(&self, call: &Arc<Call>) -> Result<Output, ToolError> {
        let shown = self.run.bridge.show_call(call);
        let running = self.run.call::<GivenResult>(Some(&call.agent), &shown);
        let given = match self.timeout {
            Some(limit) => tokio::time::timeout(limit, running).await.map_err(|_| {
                ToolError::new(
                    Code::ToolTimeout,
                    format!("the tool timed out after {} ms", limit.as_millis()),
                )
            })?,
            None => running.await,
        };
        Ok(ToolResult::from(given?).output)
    }
}

struct PluginGuard(Callback);

/// An enum only for the sake of its error message.
#[derive(Deserialize)]
#[serde(untagged, expecting = "return a reason as text to deny the call, or nothing to allow it")]
enum Denial {
    Reason(String),
}

#[async_trait]
impl Guard for PluginGuard {
    async fn deny_reason(&self, call: &Arc<Call>) -> Result<Option<String>, Failure> {
        let denial: Option<Denial> = self.0.call(Some(&call.agent), &self.0.bridge.show_call(call)).await?;
        Ok(denial.map(
            |Denial::Reason(reason)| {
                if reason.is_empty() { "a guard denied the call".to_owned() } else { reason }
            },
        ))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Register {
    scope: ScopeId,
    schema: Arc<ToolSchema>,
    #[serde(default)]
    output: Value,
    run: Function,
    is_concurrency_safe: Option<Function>,
    present_call: Option<Function>,
    present_result: Option<Function>,
    timeout_ms: Option<u64>,
}

fn register(bridge: &Arc<Bridge>, given: Register) -> Result<(Held, u32), Failure> {
    let (scope, schema) = (bridge.scope(given.scope)?, given.schema);
    let tool = PluginTool {
        schema: schema.clone(),
        returns: type_of(&given.output),
        run: given.run.bind(bridge),
        is_concurrency_safe: given.is_concurrency_safe.map(|ask| ask.bind(bridge)),
        present_call: given.present_call.map(|present| present.bind(bridge)),
        present_result: given.present_result.map(|present| present.bind(bridge)),
        timeout: given.timeout_ms.map(Duration::from_millis),
    };
    if scope.home().own::<Arc<dyn Tool>>().iter().any(|other| other.schema().name == schema.name) {
        return Err(misuse(format!("tool \"{}\" is already registered in this scope", schema.name)));
    }
    Ok((
        bridge.hold_registered(scope.add::<Arc<dyn Tool>>(Arc::new(tool))),
        bridge.show_schemas([&schema])[0],
    ))
}

#[derive(Deserialize)]
struct Restrict {
    scope: ScopeId,
    filter: Restriction,
}

fn restrict(bridge: &Arc<Bridge>, Restrict { scope, filter }: Restrict) -> Result<Held, Failure> {
    let scope = bridge.scope(scope)?;
    if scope.home().parent().is_none() {
        return Err(misuse("tools.restrict() needs the context of an agent (agent.ctx) or of a preset"));
    }
    // A former preset's plugin may name a tool that this agent's preset lacks.
    let mut tools = scope.binding::<Arc<dyn Tool>>();
    tools.retain(|tool| tool.is_restrictable());
    let mut known: Vec<_> = tools.iter().map(|tool| tool.schema().name.as_str()).collect();
    if let Some(name) =
        filter.allow.iter().flatten().chain(&filter.deny).find(|name| !known.contains(&name.as_str()))
    {
        known.sort_unstable();
        return Err(misuse(format!(
            "tools.restrict() names the unknown tool \"{name}\"; the tools are: {}",
            known.join(", ")
        )));
    }
    Ok(bridge.hold_registered(scope.add(Arc::new(filter))))
}

#[derive(Deserialize)]
struct PresentAs {
    scope: ScopeId,
    mode: Presentation,
}

#[derive(Deserialize)]
struct AddGuard {
    scope: ScopeId,
    guard: Function,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invoke {
    agent: ScopeId,
    call_id: String,
    name: String,
    arguments: Value,
    parent: Option<ScopeId>,
}

async fn execute(Request { bridge, cancel }: Request, given: Invoke) -> Result<Value, Failure> {
    let parent = given.parent.and_then(|parent| bridge.call(parent).ok());
    let call = Call::new(&bridge.agent(given.agent)?, given.call_id, given.name, given.arguments, cancel);
    // The request's token is also cancelled on completion, so use the parent call's to detect a cancelled turn.
    let turn = parent.as_ref().map(|parent| parent.cancel.clone()).unwrap_or_default();
    let result = turn.run_until_cancelled(Arc::new(Call { parent, ..call }).execute()).await;
    Ok(show_result(&result.unwrap_or_else(|| ToolError::new(Code::Aborted, "the call was cancelled").into())))
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("tools.register", register);
    methods.now("tools.restrict", restrict);
    methods.later("tools.execute", execute);
    methods.now("tools.guard", |bridge, AddGuard { scope, guard }| {
        let guard = PluginGuard(guard.bind(bridge));
        bridge.register::<Arc<dyn Guard>>(scope, Arc::new(guard))
    });
    methods.now("tools.presentAs", |bridge, PresentAs { scope, mode }| bridge.register(scope, mode));
    methods.now("tools.modeFor", |bridge, scope| Ok(Presentation::of(&bridge.scope(scope)?)));
    methods.now("call.describe", |bridge, id| {
        let call = bridge.call(id)?;
        let parent = call.parent.as_ref().map(|parent| bridge.show_call(parent));
        Ok((
            bridge.show_agent(&call.agent),
            call.id.clone(),
            call.name.clone(),
            call.arguments.clone(),
            parent,
            call.scope.nearest::<CallPath>(),
        ))
    });
}
