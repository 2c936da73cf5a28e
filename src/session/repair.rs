//! Ends a turn that was cut off, so that every tool call has a result, as providers demand.

use std::mem::take;
use std::sync::Arc;

use super::{Body, Event, Step, ToolCallEvent, TurnEnd, TurnEnded};
use crate::base::Code;
use crate::llm::{Block, Message, ToolCall};

const BEGUN: &str = "Error: this call was cut off, and may have taken effect. Check before you repeat it.";
const NOT_BEGUN: &str = "Error: the turn was cut off before this call began.";

/// The events to append in order to end the last turn. Empty if it has ended.
pub(super) fn closing(events: &[Arc<Event>]) -> Vec<Body> {
    let is_boundary = |event: &Arc<Event>| matches!(event.body, Body::TurnStart(_) | Body::TurnEnd(_));
    let last_turn = &events[events.iter().rposition(is_boundary).unwrap_or(events.len())..];
    if !last_turn.first().is_some_and(|event| matches!(event.body, Body::TurnStart(_))) {
        return Vec::new();
    }
    let mut open = OpenTurn::default();
    for event in last_turn.iter().filter(|event| event.replaces.is_none()) {
        open.note(&event.body);
    }
    open.end_turn()
}

/// What has begun and not ended. Each `end_` method gives the events that end a part of it.
#[derive(Default)]
pub(super) struct OpenTurn {
    turn: Option<u32>,
    step: Option<Step>,
    /// The calls that have no result yet, each with whether it has begun.
    calls: Vec<(ToolCall, bool)>,
}

impl OpenTurn {
    pub(super) fn note(&mut self, body: &Body) {
        match body {
            Body::TurnStart(started) => self.turn = Some(started.turn),
            Body::TurnEnd(_) => self.turn = None,
            Body::StepStart(step) => self.step = Some(*step),
            Body::StepEnd(_) => self.step = None,
            Body::Assistant(reply) => {
                self.calls = reply.message.tool_calls().map(|call| (call.clone(), false)).collect();
            }
            Body::Call(called) => {
                self.calls.iter_mut().for_each(|(call, begun)| *begun |= call.id == called.call_id);
            }
            Body::Result(result) => {
                if let Some(index) = self.call_of(&result.message) {
                    self.calls.remove(index);
                }
            }
            _ => {}
        }
    }

    /// The index of the open call that `result` answers.
    pub(super) fn call_of(&self, result: &Message) -> Option<usize> {
        self.calls.iter().position(|(call, _)| result.tool_call_id.as_ref() == Some(&call.id))
    }

    pub(super) fn end_turn(&mut self) -> Vec<Body> {
        let mut closing = self.end_step();
        let ended = self.turn.take().map(|turn| TurnEnded { turn, reason: TurnEnd::Interrupted });
        closing.extend(ended.map(Body::TurnEnd));
        closing
    }

    pub(super) fn end_step(&mut self) -> Vec<Body> {
        let mut closing = self.end_calls();
        closing.extend(self.step.take().map(Body::StepEnd));
        closing
    }

    pub(super) fn end_calls(&mut self) -> Vec<Body> {
        let (step, mut closing) = (self.step.unwrap_or_default(), Vec::new());
        for (ToolCall { id, name, arguments }, begun) in take(&mut self.calls) {
            let (code, text) =
                if begun { (Code::ToolOutcomeUnknown, BEGUN) } else { (Code::ToolNotStarted, NOT_BEGUN) };
            let message = Message::tool_result(&id, vec![Block::text(text)], true);
            if !begun {
                closing.push(Body::Call(ToolCallEvent { step, call_id: id, name, arguments, view: None }));
            }
            closing.push(Body::result(step, message, Some(code), None));
        }
        closing
    }
}
