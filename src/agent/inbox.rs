//! Input that waits for the loop.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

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
    /// Whether the next step's messages ask for a step, or only ride along with one.
    pub steered: bool,
}

impl Inbox {
    pub(super) fn queue(&mut self, queue: Queue) -> &mut VecDeque<Arc<Message>> {
        match queue {
            Queue::NextTurn => &mut self.next_turn,
            Queue::NextStep => &mut self.next_step,
        }
    }

    pub(super) fn wants_turn(&self) -> bool {
        self.steered || !self.next_turn.is_empty()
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
        self.next_step.drain(..).chain(self.next_turn.drain(..)).collect()
    }
}
