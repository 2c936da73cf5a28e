//! Decides which calls the journal answers, and in what order the script hears of answers.
//!
//! A script is a function of its answers and their order. So answers are numbered as they are journalled, and
//! the lowest that is ready goes first: what was recorded comes back as it came before, ahead of anything new.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::call::CallId;
use super::journal::Finished;

pub(super) struct Answer {
    /// The number by which the script knows the call.
    pub ticket: u64,
    pub call: CallId,
    pub at: u64,
    pub value: Value,
}

#[derive(Default)]
pub(super) struct Replay {
    recorded: HashMap<CallId, (usize, Finished)>,
    ready: BTreeMap<usize, (u64, Finished)>,
    count: usize,
    /// The number of the newest answer that the script has had from a child that changed something.
    /// A call made after that is not answered by an older entry, which saw the world before the change.
    floor: usize,
}

impl Replay {
    /// Takes note of an entry of an earlier attempt.
    pub(super) fn remember(&mut self, finished: Finished) {
        self.count += 1;
        if finished.error.is_some() {
            self.recorded.remove(&finished.call);
        } else {
            self.recorded.insert(finished.call, (self.count, finished));
        }
    }

    /// Queues the recorded answer to a call, if there is one that still holds.
    pub(super) fn recall(&mut self, call: CallId, ticket: u64) -> Option<&Finished> {
        let (number, finished) = self.recorded.remove(&call).filter(|(number, _)| *number > self.floor)?;
        Some(&self.ready.entry(number).or_insert((ticket, finished)).1)
    }

    /// Queues the answer of a child that has just been journalled.
    pub(super) fn add(&mut self, finished: Finished, ticket: u64) {
        self.count += 1;
        self.ready.insert(self.count, (ticket, finished));
    }

    pub(super) fn next(&mut self) -> Option<Answer> {
        let (number, (ticket, Finished { call, at, answer, changed, .. })) = self.ready.pop_first()?;
        if changed {
            self.floor = self.floor.max(number);
        }
        Some(Answer { ticket, call, at, value: answer })
    }
}
