//! What the user has sent and the model has not read yet. The list is in the log, so that nothing typed is lost.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Agent, Queue, Status};
use crate::base::Failure;
use crate::llm::Message;
use crate::session::Body;

/// Each of these events holds the whole list.
const PENDING: &str = "agent/inbox/pending";

#[derive(Serialize, Deserialize)]
struct Typed {
    id: String,
    text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct PendingInput {
    pub id: String,
    pub text: String,
    /// It will not run, because a cancel, a failure or a restart came first.
    pub returned: bool,
}

impl Agent {
    /// Stores a user's message, and queues it for the next step, which begins a turn if none is under way.
    pub(crate) fn steer(
        self: &Arc<Self>,
        message: Arc<Message>,
        attached: Option<Arc<Message>>,
    ) -> Result<(), Failure> {
        let mut typed = self.typed();
        typed.push(Typed { id: message.id.clone(), text: message.text() });
        self.record_typed(&typed);
        self.checkpoint().inspect_err(|_| self.forget_typed(std::slice::from_ref(&message)))?;
        attached.into_iter().for_each(|attached| self.inject(attached));
        // Input for the next step is read first, so it would overtake a message that waits for a turn.
        let is_behind = self.waiting(Queue::NextTurn).iter().any(|earlier| earlier.source.is_user());
        let joins_turn = self.status() == Status::Running && !is_behind;
        self.send(message, if joins_turn { Queue::NextStep } else { Queue::NextTurn }, true);
        Ok(())
    }

    /// Oldest first.
    pub(crate) fn pending(&self) -> Vec<PendingInput> {
        let typed = self.typed();
        let inbox = &self.control.lock().inbox;
        let pending = |Typed { id, text }| PendingInput { returned: !inbox.holds(&id), id, text };
        typed.into_iter().map(pending).collect()
    }

    /// Removes a pending message with its attachments, and returns its text. `None` if a step has taken it.
    pub(crate) fn take_back(self: &Arc<Self>, id: &str) -> Option<String> {
        let mut typed = self.typed();
        let index = typed.iter().position(|typed| typed.id == id)?;
        if self.withdraw(id).is_none() && self.control.lock().inbox.holds(id) {
            return None;
        }
        for context in self.waiting(Queue::NextStep) {
            if context.source.details.get("for").and_then(Value::as_str) == Some(id) {
                self.withdraw(&context.id);
            }
        }
        let taken = typed.remove(index);
        self.record_typed(&typed);
        self.warn_if_unsaved(self.session.flush());
        Some(taken.text)
    }

    /// Takes `messages` off the list.
    pub(super) fn forget_typed(self: &Arc<Self>, messages: &[Arc<Message>]) {
        let (gone, kept): (Vec<_>, Vec<_>) =
            self.typed().into_iter().partition(|typed| messages.iter().any(|message| message.id == typed.id));
        if !gone.is_empty() {
            self.record_typed(&kept);
        }
    }

    fn typed(&self) -> Vec<Typed> {
        let logged = self.session.latest_data(PENDING);
        logged.and_then(|data| Vec::deserialize(&data["messages"]).ok()).unwrap_or_default()
    }

    fn record_typed(self: &Arc<Self>, typed: &[Typed]) {
        self.record(Body::other(PENDING, json!({ "messages": typed })));
    }
}
