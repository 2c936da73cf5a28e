//! The queues of input messages that the agent loop has not taken yet.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Agent, Notice};
use crate::llm::Message;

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
}

impl Inbox {
    pub(super) fn queue(&mut self, queue: Queue) -> &mut VecDeque<Arc<Message>> {
        match queue {
            Queue::NextTurn => &mut self.next_turn,
            Queue::NextStep => &mut self.next_step,
        }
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
        self.next_step.drain(..).chain(opener).collect()
    }

    pub(super) fn clear(&mut self) -> Vec<Arc<Message>> {
        self.steered = false;
        self.proceeds = false;
        self.next_step.drain(..).chain(self.next_turn.drain(..)).collect()
    }
}

/// Methods that edit queued input. None of them starts a turn.
impl Agent {
    pub(crate) fn waiting(&self, queue: Queue) -> Vec<Arc<Message>> {
        self.control.lock().inbox.queue(queue).iter().cloned().collect()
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
