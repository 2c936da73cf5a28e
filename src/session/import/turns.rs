//! Builds the copy's events, so that every turn ends and every tool call has one result, as providers demand.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::base::Failure;
use crate::llm::{Message, Role, Source};
use crate::session::repair::OpenTurn;
use crate::session::{Body, Event, Span, TurnEnd};

#[derive(Default)]
pub(super) struct Turns {
    pub events: Vec<Arc<Event>>,
    /// The time of the events that are added next.
    pub time: u64,
    open: OpenTurn,
}

impl Turns {
    /// Adds an event, after whatever must end before it, and returns its `seq`.
    pub(super) fn add(&mut self, mut body: Body, replaces: Option<Span>) -> u64 {
        if replaces.is_none() {
            if let Body::Result(result) = &body
                && self.open.call_of(&result.message).is_none()
            {
                body = unasked(&result.message);
            }
            match body {
                Body::TurnStart(_) => self.end(OpenTurn::end_turn),
                Body::TurnEnd(_) | Body::StepStart(_) => self.end(OpenTurn::end_step),
                Body::StepEnd(_) | Body::Assistant(_) => self.end(OpenTurn::end_calls),
                _ => {}
            }
            self.open.note(&body);
        }
        self.push(body, replaces)
    }

    pub(super) fn end(&mut self, part: fn(&mut OpenTurn) -> Vec<Body>) {
        for body in part(&mut self.open) {
            self.push(body, None);
        }
    }

    fn push(&mut self, body: Body, replaces: Option<Span>) -> u64 {
        let seq = self.events.len() as u64;
        self.events.push(Arc::new(Event { seq, time: self.time, body, replaces }));
        seq
    }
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
