//! The life of a tool call: parse, guard, execute, review, record. Every call ends with a result.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    Agent, Call, Effect, Execute, Notice, PostExecute, PreExecute, Prepare, ToolError, ToolResult, Verdict,
};
use crate::base::{Code, Failure, catch_panic, parse_json};
use crate::llm::{Message, ToolCall};
use crate::session::{Body, Step, ToolCallEvent, ToolFault, ToolResultEvent, ToolView};

/// A final check on a tool call. It runs after the `PreExecute` listeners, which cannot override it.
#[async_trait]
pub(crate) trait Guard: Send + Sync {
    /// The reason to deny the call, if there is one. A guard that fails denies it too.
    async fn deny_reason(&self, call: &Arc<Call>) -> Result<Option<String>, Failure>;
}

/// How many calls of one step may run at once.
#[derive(Clone, Copy)]
pub(crate) struct ParallelCalls(pub usize);

impl Default for ParallelCalls {
    fn default() -> Self {
        Self(10)
    }
}

/// Runs the calls of one reply. Adjacent read-only calls run concurrently; every other call runs alone.
/// Returns whether one of them concluded the turn.
pub(super) async fn run_calls(
    agent: &Arc<Agent>,
    step: Step,
    calls: &[ToolCall],
    cancel: &CancellationToken,
) -> bool {
    let ParallelCalls(width) = agent.scope.nearest().unwrap_or_default();
    let mut planned = Vec::with_capacity(calls.len());
    for written in calls {
        let arguments =
            parse(&written.arguments).map(|parsed| super::json_text::decoded(agent, &written.name, parsed));
        let reads = calls.len() > 1
            && cancel.run_until_cancelled(only_reads(agent, written, &arguments)).await == Some(true);
        planned.push((written, arguments, reads));
    }
    let mut concluded = false;
    for batch in planned.chunk_by(|(.., a), (.., b)| *a && *b) {
        let started: Vec<_> = batch
            .iter()
            .map(|(written, arguments, _)| start(agent, step, written, arguments, cancel))
            .collect();
        let mut results = stream::iter(started).buffered(width);
        while let Some((id, result, view)) = results.next().await {
            concluded |= result.output.concludes_turn;
            record(agent, step, id, result, view);
        }
    }
    concluded
}

fn parse(arguments: &str) -> Result<Value, ToolError> {
    if arguments.trim().is_empty() {
        return Ok(json!({}));
    }
    parse_json(arguments)
        .map_err(|error| ToolError::invalid(format!("the arguments are not valid JSON: {error}")))
}

async fn only_reads(agent: &Agent, call: &ToolCall, arguments: &Result<Value, ToolError>) -> bool {
    match (agent.scope.tools().remove(&call.name), arguments) {
        (Some(tool), Ok(arguments)) => tool.effect(arguments).await == Effect::Reads,
        _ => false,
    }
}

async fn start<'a>(
    agent: &Arc<Agent>,
    step: Step,
    written: &'a ToolCall,
    arguments: &Result<Value, ToolError>,
    cancel: &CancellationToken,
) -> (&'a str, ToolResult, Option<Box<ToolView>>) {
    let ToolCall { id, name, arguments: text } = written.clone();
    let parsed = arguments.as_ref().cloned().unwrap_or_else(|_| json!({}));
    let call = Arc::new(Call::new(agent, id.clone(), name.clone(), parsed, cancel.clone()));
    let view = call.present(None).await;
    agent.record(Body::Call(ToolCallEvent { step, call_id: id, name, arguments: text, view }));
    let result = match arguments.as_ref().map_err(Clone::clone).and_then(|_| Ok(agent.may_go_on()?)) {
        Ok(()) => call.execute().await,
        Err(error) => call.announce(error.into()),
    };
    let result = super::machine_limit::as_interruption(result);
    let view = call.present(Some(&result)).await;
    (&written.id, result, view)
}

fn record(
    agent: &Arc<Agent>,
    step: Step,
    call_id: &str,
    ToolResult { output, error }: ToolResult,
    view: Option<Box<ToolView>>,
) {
    let message = Message::tool_result(call_id, output.content, error.is_some());
    let error = error.map(|error| ToolFault { code: error.code });
    let seen = agent.scope.state::<super::NewlySeen>().take();
    agent.record(Body::Result(ToolResultEvent { step, message, error, meta: output.meta, view, seen }));
    output.contexts.into_iter().for_each(|context| agent.inject(context));
}

impl Call {
    /// Runs the call through listeners, guards and the tool, whether the model or another tool made it.
    pub(crate) async fn execute(self: &Arc<Self>) -> ToolResult {
        let reviewed = async {
            let dispatched = catch_panic(self.dispatch()).await.unwrap_or_else(|panic| Err(panic.into()));
            let result = dispatched.unwrap_or_else(ToolResult::from);
            result.error.iter().for_each(|error| self.agent.note_machine_limit(error));
            self.agent.run_hook(&mut PostExecute { call: self.clone(), result }).await
        };
        self.announce(match self.cancel.run_until_cancelled(reviewed).await {
            Some(Ok(result)) => result,
            Some(Err(failure)) => ToolError::from(failure).into(),
            None => ToolError::new(Code::Aborted, "the call was cancelled").into(),
        })
    }

    /// The tool's own view of this call, or of its `result`.
    pub(crate) async fn present(self: &Arc<Self>, result: Option<&ToolResult>) -> Option<Box<ToolView>> {
        let tool = self.agent.scope.tools().remove(&self.name)?;
        self.cancel.run_until_cancelled(tool.present(self, result)).await?.map(Box::new)
    }

    fn announce(self: &Arc<Self>, result: ToolResult) -> ToolResult {
        tracing::debug!(agent = self.agent.id(), tool = self.name, failed = result.error.is_some(), "call");
        self.agent.notify(&Notice::ToolResult(self, &result));
        result
    }

    async fn dispatch(self: &Arc<Self>) -> Result<ToolResult, ToolError> {
        let agent = &self.agent;
        agent.settle().await;
        agent.run_hook(&mut Prepare(self.clone())).await?;
        let denied = |reason| ToolError::new(Code::Denied, reason);
        match agent.run_hook(&mut PreExecute(self.clone())).await? {
            Verdict::Allow => {}
            Verdict::Deny { reason } => return Err(denied(reason)),
            Verdict::Ask { reason } => {
                self.approve(reason.unwrap_or_else(|| format!("run {}", self.name)), None).await?
            }
        }
        for guard in agent.scope.binding::<Arc<dyn Guard>>() {
            if let Some(reason) = guard.deny_reason(self).await? {
                return Err(denied(reason));
            }
        }
        let tool = agent.scope.tools().remove(&self.name).ok_or_else(|| {
            let offered = agent.tools().into_keys().collect::<Vec<_>>().join(", ");
            ToolError::new(
                Code::UnknownTool,
                format!("unknown tool \"{}\"; the tools are: {offered}", self.name),
            )
        })?;
        Ok(agent.run_hook(&mut Execute { call: self.clone(), tool }).await?)
    }
}
