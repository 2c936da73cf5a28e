//! The `report` tool, with which a background child sends its parent a message before it finishes.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, Call, Effect, Native, Output, Queue, Scope, ToolError};
use crate::llm::{Message, Source};

const SOURCE: &str = "subagent-report";
const DESCRIPTION: &str = "Tell the agent that started you something that it needs before you finish. \
    Your last message reaches it in any case.";

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Delivery {
    /// A report wakes the parent.
    #[default]
    #[serde(alias = "wakeup")]
    NextStep,
    /// A report waits until something else does.
    Quiet,
}

/// Adds the tool to the child's own scope, where tool filters do not apply.
pub(crate) fn install(parent: &Arc<Agent>, child: &Scope) {
    child.add(Parent(parent.clone()));
    if parent.scope.nearest::<Delivery>().is_some() {
        child.add_tool("report", DESCRIPTION, Parent(parent.clone()));
    }
}

/// The parent of a continuable child.
#[derive(Clone)]
pub(crate) struct Parent(pub Arc<Agent>);

impl Parent {
    pub(crate) fn tell(&self, child: &Agent, text: &str) -> Output {
        let source = Source::new(SOURCE).with("form", "relay").with("senderSessionId", child.id());
        let message =
            Message::context(source, format!("Background subagent {} reported:\n{text}", child.id()));
        self.0.send(message.clone(), Queue::NextStep, self.0.scope.nearest() != Some(Delivery::Quiet));
        Output::from("report delivered").with_structure(move || json!({ "messageId": message.id }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Args {
    output: String,
}

impl Native for Parent {
    type Args = Args;
    const EFFECT: Effect = Effect::Records;

    async fn run(&self, Args { output }: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        if output.trim().is_empty() {
            return Err(ToolError::invalid("`output` is empty"));
        }
        Ok(self.tell(&call.agent, &output))
    }
}
