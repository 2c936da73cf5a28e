//! The JSON sent to and from JavaScript for each hook that a listener can wrap.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Bridge;
use super::hooks::Waterfall;
use super::results::{GivenResult, show_result};
use super::schemas::GivenSchema;
use crate::agent::{
    Assemble, Assembly, ChooseRoute, Execute, Generate, Part, PostExecute, PreExecute, PreStep, Purpose,
    RequestFailed, ToolError, ToolResult, Verdict,
};
use crate::base::{Code, Failure};
use crate::llm::{Block, Message, Reply, Request, Route, text_of};

type Messages = Vec<Arc<Message>>;

#[derive(Deserialize)]
pub(super) struct GivenAssembly {
    sections: Vec<Part>,
    contexts: Vec<Part>,
    tools: Vec<GivenSchema>,
    variables: BTreeMap<String, Arc<str>>,
}

impl GivenAssembly {
    fn read(self, bridge: &Bridge) -> Result<Assembly, Failure> {
        let Self { sections, contexts, tools, variables } = self;
        let tools = tools.into_iter().map(|tool| bridge.schema(tool)).collect::<Result<_, _>>()?;
        Ok(Assembly { sections, contexts, tools, variables })
    }
}

pub(super) fn show_assembly(
    Assembly { sections, contexts, tools, variables }: &Assembly,
    bridge: &Bridge,
) -> Value {
    json!({ "sections": sections, "contexts": contexts, "tools": bridge.show_schemas(tools), "variables": variables })
}

impl Waterfall for Assemble {
    type Change = GivenAssembly;
    type Answer = GivenAssembly;

    fn show(&self, bridge: &Arc<Bridge>) -> Value {
        show_assembly(&self.0, bridge)
    }

    fn change(&mut self, assembly: GivenAssembly, bridge: &Bridge) -> Result<(), Failure> {
        self.0 = assembly.read(bridge)?;
        Ok(())
    }

    fn show_outcome(&self, assembly: &Assembly, bridge: &Arc<Bridge>) -> Value {
        show_assembly(assembly, bridge)
    }

    fn outcome(
        &self,
        assembly: GivenAssembly,
        _: Option<Assembly>,
        bridge: &Bridge,
    ) -> Result<Assembly, Failure> {
        assembly.read(bridge)
    }
}

#[derive(Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "lowercase",
    expecting = "{ kind: 'enter', messages } or { kind: 'reject' }"
)]
pub(super) enum Entry {
    Enter { messages: Messages },
    Reject,
}

impl Waterfall for PreStep {
    type Change = Messages;
    type Answer = Entry;

    fn show(&self, _: &Arc<Bridge>) -> Value {
        json!({ "turn": self.step.turn, "step": self.step.step, "messages": self.messages })
    }

    fn change(&mut self, messages: Messages, _: &Bridge) -> Result<(), Failure> {
        self.messages = messages;
        Ok(())
    }

    fn show_outcome(&self, outcome: &Option<Messages>, _: &Arc<Bridge>) -> Value {
        outcome
            .as_ref()
            .map_or(json!({ "kind": "reject" }), |messages| json!({ "kind": "enter", "messages": messages }))
    }

    fn outcome(&self, entry: Entry, _: Option<Self::Outcome>, _: &Bridge) -> Result<Self::Outcome, Failure> {
        Ok(match entry {
            Entry::Enter { messages } => Some(messages),
            Entry::Reject => None,
        })
    }
}

impl Waterfall for ChooseRoute {
    type Change = ();
    type Answer = Route;

    fn show(&self, _: &Arc<Bridge>) -> Value {
        json!({ "turn": self.step.turn, "step": self.step.step, "route": self.route })
    }

    fn show_outcome(&self, route: &Route, _: &Arc<Bridge>) -> Value {
        json!(route)
    }

    fn outcome(&self, route: Route, _: Option<Route>, _: &Bridge) -> Result<Route, Failure> {
        Ok(route)
    }
}

impl Waterfall for Generate {
    type Change = ();
    type Answer = Reply;

    fn show(&self, bridge: &Arc<Bridge>) -> Value {
        let Request { route, system, tools, messages } = &self.request;
        // A step's messages are the session's, which JavaScript fetches only if a plugin reads them.
        let messages = (self.purpose != Purpose::Step).then_some(messages);
        json!({ "route": route, "system": system, "tools": bridge.show_schemas(tools), "messages": messages })
    }

    fn show_outcome(&self, reply: &Reply, _: &Arc<Bridge>) -> Value {
        json!(reply)
    }

    fn outcome(&self, reply: Reply, _: Option<Reply>, _: &Bridge) -> Result<Reply, Failure> {
        Ok(reply)
    }
}

impl Waterfall for RequestFailed {
    type Change = ();
    type Answer = bool;

    fn show(&self, _: &Arc<Bridge>) -> Value {
        json!({ "turn": self.step.turn, "step": self.step.step, "failure": self.failure })
    }

    fn show_outcome(&self, retry: &bool, _: &Arc<Bridge>) -> Value {
        json!(retry)
    }

    fn outcome(&self, retry: bool, _: Option<bool>, _: &Bridge) -> Result<bool, Failure> {
        Ok(retry)
    }
}

impl Waterfall for PreExecute {
    type Change = ();
    type Answer = Verdict;

    fn show(&self, bridge: &Arc<Bridge>) -> Value {
        json!({ "call": bridge.show_call(&self.0) })
    }

    fn show_outcome(&self, verdict: &Verdict, _: &Arc<Bridge>) -> Value {
        json!(verdict)
    }

    fn outcome(&self, verdict: Verdict, _: Option<Verdict>, _: &Bridge) -> Result<Verdict, Failure> {
        Ok(verdict)
    }
}

impl Waterfall for Execute {
    type Change = ();
    type Answer = GivenResult;

    fn show(&self, bridge: &Arc<Bridge>) -> Value {
        json!({ "call": bridge.show_call(&self.call) })
    }

    fn show_outcome(&self, result: &ToolResult, _: &Arc<Bridge>) -> Value {
        show_result(result)
    }

    fn outcome(
        &self,
        result: GivenResult,
        inner: Option<ToolResult>,
        _: &Bridge,
    ) -> Result<ToolResult, Failure> {
        let mut result = ToolResult::from(result);
        let unchanged = inner.filter(|inner| inner.output.content == result.output.content);
        result.output.structure = unchanged.and_then(|inner| inner.output.structure);
        Ok(result)
    }
}

/// A listener's changes to a tool result.
#[derive(Deserialize)]
pub(super) struct Review {
    blocked: bool,
    content: Option<Vec<Block>>,
    value: Option<Value>,
    contexts: Messages,
}

impl Waterfall for PostExecute {
    type Change = ();
    type Answer = Review;

    fn show(&self, bridge: &Arc<Bridge>) -> Value {
        json!({ "call": bridge.show_call(&self.call), "result": show_result(&self.result) })
    }

    fn show_outcome(&self, ToolResult { output, error }: &ToolResult, _: &Arc<Bridge>) -> Value {
        let before = &self.result;
        json!({
            "blocked": error.is_some() && before.error.is_none(),
            "content": (output.content != before.output.content).then_some(&output.content),
            "contexts": output.contexts.get(before.output.contexts.len()..).unwrap_or_default(),
        })
    }

    fn outcome(&self, review: Review, inner: Option<ToolResult>, _: &Bridge) -> Result<ToolResult, Failure> {
        let mut result = self.result.clone();
        let output = &mut result.output;
        output.meta = inner.map_or(output.meta.take(), |inner| inner.output.meta);
        output.contexts.extend(review.contexts);
        if let Some(content) = review.content {
            // Replace the structured value too, or a program could read what the listener redacted from the text.
            (output.content, output.value, output.structure) = (content, review.value, None);
        }
        if review.blocked {
            output.concludes_turn = false;
            result.error = Some(ToolError::new(Code::Blocked, text_of(&output.content)));
        }
        Ok(result)
    }
}
