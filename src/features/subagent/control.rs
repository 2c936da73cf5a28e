//! The tools for children in the background: `send_message`, `interrupt_agent` and `list_agents`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, Call, Effect, Native, Output, Queue, Scope, Service, ToolError};
use crate::features::{Feature, Mount};
use crate::llm::{Message, Source};
use crate::services::need;
use crate::services::subagents::{ListedChild, Parent, Subagents, may_delegate};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ControlTools {}

impl Feature for ControlTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-subagent-control";
    const INJECTS: &'static [&'static str] = &[Subagents::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add_tool(
            "send_message",
            "Steer a background subagent at its next step, or give a finished one more work. Its answer comes later.",
            SendMessage(at.scope.clone()),
        );
        at.scope.add_tool(
            "interrupt_agent",
            "Stop the current turn of a background subagent. send_message can continue it.",
            Interrupt(at.scope.clone()),
        );
        ListTool {}.mount(at).await
    }
}

/// Older releases of dsh give `list_agents` a row of its own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListTool {}

impl Feature for ListTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-subagent-control/list-agents";
    const INJECTS: &'static [&'static str] = &[Subagents::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let description = "List your background subagents. Do not poll: you are told when one ends.";
        at.scope.add_tool("list_agents", description, List(at.scope.clone()));
        Ok(())
    }
}

struct SendMessage(Scope);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SendArgs {
    #[serde(alias = "subagent_id")]
    agent_id: String,
    message: String,
}

impl Native for SendMessage {
    type Args = SendArgs;
    const EFFECT: Effect = Effect::Records;

    fn is_offered(&self, agent: &Agent) -> bool {
        may_delegate(agent)
    }

    async fn run(
        &self,
        SendArgs { agent_id, message }: SendArgs,
        call: &Arc<Call>,
    ) -> Result<Output, ToolError> {
        let agent = &call.agent;
        if message.trim().is_empty() {
            return Err(ToolError::invalid("`message` is empty"));
        }
        if let Some(parent) = agent.scope.nearest::<Parent>().filter(|parent| parent.0.id() == agent_id) {
            return Ok(parent.tell(agent, &message));
        }
        let source = Source::new("coordinator").with("form", "relay").with("senderSessionId", agent.id());
        let message = Message::context(source, message);
        need::<Subagents>(&self.0)?.followup(agent, &agent_id, message.clone(), Queue::NextStep).await?;
        let output = Output::from(format!("message delivered to agent {agent_id}"));
        Ok(output.with_structure(move || json!({ "messageId": message.id })))
    }
}

struct Interrupt(Scope);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InterruptArgs {
    agent_id: String,
}

impl Native for Interrupt {
    type Args = InterruptArgs;
    const EFFECT: Effect = Effect::Records;

    fn is_offered(&self, agent: &Agent) -> bool {
        may_delegate(agent)
    }

    async fn run(
        &self,
        InterruptArgs { agent_id }: InterruptArgs,
        call: &Arc<Call>,
    ) -> Result<Output, ToolError> {
        let text = if need::<Subagents>(&self.0)?.interrupt(&call.agent, &agent_id)? {
            format!("interrupt requested for agent {agent_id}")
        } else {
            format!("agent {agent_id} is not running")
        };
        Ok(Output::from(text).with_structure(|| json!({ "accepted": true })))
    }
}

struct List(Scope);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListArgs {
    scope: Option<Reach>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Reach {
    Children,
    Descendants,
}

impl Native for List {
    type Args = ListArgs;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        may_delegate(agent)
    }

    async fn run(&self, ListArgs { scope }: ListArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let is_deep = scope == Some(Reach::Descendants);
        let mut agents = need::<Subagents>(&self.0)?.list(&call.agent);
        agents.retain(|listed| is_deep || listed.depth == 1);
        let lines = agents.iter().map(|ListedChild { id, label, status, parent, depth, .. }| {
            let place = if is_deep { format!(" parent={parent} depth={depth}") } else { String::new() };
            format!("{id} [{status}]{place} — {label}")
        });
        let text = if agents.is_empty() {
            "(no subagents)".to_owned()
        } else {
            lines.collect::<Vec<_>>().join("\n")
        };
        Ok(Output { value: Some(json!(agents)), ..text.into() })
    }
}
