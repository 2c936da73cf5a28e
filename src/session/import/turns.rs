//! Builds the copy's events, so that every turn ends and every tool call has one result, as providers demand.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::base::{Code, Failure};
use crate::llm::{Block, Message, Role, Source, ToolCall};
use crate::session::{
    Body, Event, Span, Step, ToolCallEvent, ToolFault, ToolResultEvent, TurnEnd, TurnEnded,
};

#[derive(Default)]
pub(super) struct Turns {
    pub events: Vec<Arc<Event>>,
    /// The time of the events that are added next.
    pub time: u64,
    turn: Option<u32>,
    step: Option<Step>,
    /// The calls that have no result yet, each with whether it has started.
    calls: Vec<(ToolCall, bool)>,
}

impl Turns {
    /// Adds an event, after whatever must end before it, and returns its `seq`.
    pub(super) fn add(&mut self, mut body: Body, replaces: Option<Span>) -> u64 {
        match &body {
            _ if replaces.is_some() => {}
            Body::TurnStart(started) => {
                self.end_turn();
                self.turn = Some(started.turn);
            }
            Body::TurnEnd(_) => {
                self.end_step();
                self.turn = None;
            }
            Body::StepStart(step) => {
                self.end_step();
                self.step = Some(*step);
            }
            Body::StepEnd(_) => {
                self.end_calls();
                self.step = None;
            }
            Body::Assistant(reply) => {
                self.end_calls();
                self.calls = reply.message.tool_calls().map(|call| (call.clone(), false)).collect();
            }
            Body::Call(called) => {
                self.calls.iter_mut().for_each(|(call, started)| *started |= call.id == called.call_id);
            }
            Body::Result(ToolResultEvent { message, .. }) => {
                match self.calls.iter().position(|(call, _)| message.tool_call_id.as_ref() == Some(&call.id))
                {
                    Some(index) => drop(self.calls.remove(index)),
                    None => body = unasked(message),
                }
            }
            _ => {}
        }
        self.push(body, replaces)
    }

    fn push(&mut self, body: Body, replaces: Option<Span>) -> u64 {
        let seq = self.events.len() as u64;
        self.events.push(Arc::new(Event { seq, time: self.time, body, replaces }));
        seq
    }

    /// Ends a turn that was cut off.
    pub(super) fn end_turn(&mut self) {
        self.end_step();
        if let Some(turn) = self.turn.take() {
            self.push(Body::TurnEnd(TurnEnded { turn, reason: TurnEnd::Interrupted }), None);
        }
    }

    fn end_step(&mut self) {
        self.end_calls();
        if let Some(step) = self.step.take() {
            self.push(Body::StepEnd(step), None);
        }
    }

    fn end_calls(&mut self) {
        let step = self.step.unwrap_or_default();
        for (ToolCall { id, name, arguments }, started) in std::mem::take(&mut self.calls) {
            let (code, text) = if started {
                let text =
                    "Error: this call was cut off, and may have taken effect. Check before you repeat it.";
                (Code::ToolOutcomeUnknown, text)
            } else {
                let call = ToolCallEvent { step, call_id: id.clone(), name, arguments, view: None };
                self.push(Body::Call(call), None);
                (Code::ToolNotStarted, "Error: the turn was cut off before this call began.")
            };
            let message = Message::tool_result(&id, vec![Block::text(text)], true);
            self.push(result(step, message, Some(code), None), None);
        }
    }
}

pub(super) fn result(step: Step, message: Arc<Message>, code: Option<Code>, meta: Option<Value>) -> Body {
    let error = code.map(|code| ToolFault { code });
    Body::Result(ToolResultEvent { step, message, error, meta, view: None, seen: Default::default() })
}

/// A provider refuses a result that answers no call, so it becomes context.
fn unasked(result: &Message) -> Body {
    let mut message = Message::new(Role::User, result.content.clone(), Source::new("tool"));
    message.id.clone_from(&result.id);
    Body::User(Arc::new(message))
}

/// dsh has more reasons than qdsh, and older logs give a failure in other ways.
pub(super) fn turn_end(reason: &Value) -> TurnEnd {
    let kind = reason["kind"].as_str().unwrap_or_default();
    if matches!(kind, "disposed" | "forked") {
        return TurnEnd::Aborted;
    }
    TurnEnd::deserialize(reason).unwrap_or_else(|_| {
        let failure = reason.get("error").or(reason.get("failure")).unwrap_or(reason);
        let code = failure["code"].as_str().unwrap_or("UNKNOWN").to_owned();
        let message =
            failure["message"].as_str().map_or_else(|| format!("the turn ended: {kind}"), str::to_owned);
        TurnEnd::Error { error: Failure::new(code.into(), message) }
    })
}
