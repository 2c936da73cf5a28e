//! Ends a turn that a crash left open, so that every tool call has a result.

use std::sync::Arc;

use super::{Body, Event, ToolCallEvent, ToolFault, ToolResultEvent, TurnEnd, TurnEnded};
use crate::base::Code;
use crate::llm::{Block, Message, ToolCall};

/// The events to append in order to end the last turn. Empty if it has ended.
pub(super) fn closing(events: &[Arc<Event>]) -> Vec<Body> {
    let is_boundary = |event: &Arc<Event>| matches!(event.body, Body::TurnStart(_) | Body::TurnEnd(_));
    let last_turn = &events[events.iter().rposition(is_boundary).unwrap_or(events.len())..];
    let Some(Body::TurnStart(started)) = last_turn.first().map(|event| &event.body) else {
        return Vec::new();
    };

    // Each call without a result is paired with whether it had started.
    let (mut open_step, mut open_calls) = (None, Vec::<(ToolCall, bool)>::new());
    for event in last_turn.iter().filter(|event| event.replaces.is_none()) {
        match &event.body {
            Body::StepStart(step) => open_step = Some(*step),
            Body::StepEnd(_) => open_step = None,
            Body::Assistant(reply) => {
                open_calls = reply.message.tool_calls().map(|call| (call.clone(), false)).collect()
            }
            Body::Call(called) => {
                open_calls.iter_mut().for_each(|(call, begun)| *begun |= call.id == called.call_id)
            }
            Body::Result(result) => {
                open_calls.retain(|(call, _)| result.message.tool_call_id.as_ref() != Some(&call.id))
            }
            _ => {}
        }
    }
    let (step, mut closing) = (open_step.unwrap_or_default(), Vec::new());
    for (ToolCall { id, name, arguments }, begun) in open_calls {
        let (code, text) = if begun {
            (
                Code::ToolOutcomeUnknown,
                "Error: qdsh ended during this call, which may have taken effect. Check before you repeat it.",
            )
        } else {
            closing.push(Body::Call(ToolCallEvent {
                step,
                call_id: id.clone(),
                name,
                arguments,
                view: None,
            }));
            (Code::ToolNotStarted, "Error: qdsh ended before this call began.")
        };
        let message = Message::tool_result(&id, vec![Block::text(text)], true);
        closing.push(Body::Result(ToolResultEvent {
            step,
            message,
            error: Some(ToolFault { code }),
            meta: None,
            view: None,
            seen: Default::default(),
        }));
    }
    closing.extend(open_step.map(Body::StepEnd));
    closing.push(Body::TurnEnd(TurnEnded { turn: started.turn, reason: TurnEnd::Interrupted }));
    closing
}
