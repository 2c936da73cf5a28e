//! The queues of input messages that the agent loop has not taken yet.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Agent, Notice};
use crate::llm::Message;
use crate::session::{Body, TurnEnd};

/// The event that keeps a message which never entered the history.
const DISCARDED: &str = "agent/inbox/discarded";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Queue {
    /// Each message here gets a turn of its own.
    NextTurn,
    /// All messages here join the next step.
    NextStep,
}

#[derive(Default)]
pub(super) struct Inbox {
    next_turn: VecDeque<Arc<Message>>,
    next_step: VecDeque<Arc<Message>>,
    /// Whether the `next_step` messages trigger a step. If not, they wait for one that happens anyway.
    pub steered: bool,
    /// Whether the next turn makes a request even without new input.
    pub proceeds: bool,
    /// The messages that the loop has taken, until `PreStep` has decided on them.
    pub claimed: Vec<Arc<Message>>,
    /// Whether input has been discarded since the turn began.
    was_cleared: bool,
}

/// Whether the message tells of something that has happened, such as the end of a job. A cancel does not undo that.
fn is_notice(message: &Message) -> bool {
    matches!(message.source.details.get("form").and_then(Value::as_str), Some("notice" | "relay"))
}

impl Inbox {
    pub(super) fn queue(&mut self, queue: Queue) -> &mut VecDeque<Arc<Message>> {
        match queue {
            Queue::NextTurn => &mut self.next_turn,
            Queue::NextStep => &mut self.next_step,
        }
    }

    /// Whether the message is queued, or on its way into a step.
    pub(super) fn holds(&self, id: &str) -> bool {
        self.next_turn.iter().chain(&self.next_step).chain(&self.claimed).any(|message| message.id == id)
    }

    pub(super) fn wants_turn(&self) -> bool {
        self.steered || self.proceeds || !self.next_turn.is_empty()
    }

    pub(super) fn has_step_input(&self) -> bool {
        !self.next_step.is_empty()
    }

    pub(super) fn claim(&mut self, starts_turn: bool) -> Vec<Arc<Message>> {
        self.steered = false;
        let opener = if starts_turn { self.next_turn.pop_front() } else { None };
        self.claimed = self.next_step.drain(..).chain(opener).collect();
        self.claimed.clone()
    }

    /// Returns whether the turn makes a request even without new input.
    pub(super) fn begin_turn(&mut self) -> bool {
        self.was_cleared = false;
        std::mem::take(&mut self.proceeds)
    }

    /// Returns the messages that it removed.
    fn clear(&mut self, keeps_notices: bool) -> Vec<Arc<Message>> {
        self.was_cleared = true;
        self.steered = false;
        self.proceeds = false;
        let all = self.next_step.drain(..).chain(self.next_turn.drain(..));
        let (kept, removed): (Vec<_>, _) = all.partition(|message| keeps_notices && is_notice(message));
        self.next_step = kept.into();
        removed
    }
}

/// Methods that edit queued input. None of them starts a turn.
impl Agent {
    pub(crate) fn waiting(&self, queue: Queue) -> Vec<Arc<Message>> {
        self.control.lock().inbox.queue(queue).iter().cloned().collect()
    }

    /// Cancels the current turn, and moves queued input to the log. Notices wait for the next turn instead.
    pub(crate) fn cancel(self: &Arc<Self>) {
        let discarded = {
            let mut control = self.control.lock();
            control.cancel.cancel();
            let keeps_notices = !control.disposed;
            control.inbox.clear(keeps_notices)
        };
        for message in &discarded {
            self.record_discarded(message);
            self.notify(&Notice::Discarded(message));
        }
        if !discarded.is_empty() {
            self.warn_if_unsaved(self.session.flush());
        }
    }

    /// Deals with input that a turn took but did not add to the history. Each message is queued again or logged.
    pub(super) fn return_claimed(self: &Arc<Self>, end: &TurnEnd) {
        let (claimed, was_cleared, disposed) = {
            let mut control = self.control.lock();
            (std::mem::take(&mut control.inbox.claimed), control.inbox.was_cleared, control.disposed)
        };
        let (kept, discarded): (Vec<_>, Vec<_>) = claimed.into_iter().partition(|message| match end {
            _ if disposed => false,
            TurnEnd::Blocked => false,
            TurnEnd::Aborted if !was_cleared => true,
            _ => is_notice(message),
        });
        discarded.iter().for_each(|message| self.record_discarded(message));
        for (index, message) in kept.into_iter().enumerate() {
            self.enqueue_at(Queue::NextStep, index, message);
        }
    }

    fn record_discarded(self: &Arc<Self>, message: &Message) {
        // Context alone is no reason to store a session in which nothing has happened.
        if message.source.is_user() || self.session.next_seq() > 0 {
            self.record(Body::other(DISCARDED, json!({ "message": message })));
        }
    }

    /// An `index` past the end appends.
    pub(crate) fn enqueue_at(self: &Arc<Self>, queue: Queue, index: usize, message: Arc<Message>) {
        {
            let mut control = self.control.lock();
            let waiting = control.inbox.queue(queue);
            waiting.insert(index.min(waiting.len()), message.clone());
        }
        self.notify(&Notice::Inserted(&message, queue));
    }

    /// Removes a queued message, and returns its queue and index.
    pub(crate) fn withdraw(self: &Arc<Self>, id: &str) -> Option<(Queue, usize)> {
        let (queue, index, message) = [Queue::NextTurn, Queue::NextStep].into_iter().find_map(|queue| {
            let inbox = &mut self.control.lock().inbox;
            let index = inbox.queue(queue).iter().position(|message| message.id == id)?;
            let message = inbox.queue(queue).remove(index)?;
            inbox.steered &= inbox.has_step_input();
            Some((queue, index, message))
        })?;
        self.notify(&Notice::Discarded(&message));
        Some((queue, index))
    }
}
