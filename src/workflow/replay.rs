//! Decides which calls are answered from the journal, and the order in which the script receives answers.
//!
//! A script is deterministic given its answers and their order. So answers are numbered as they are journalled,
//! and the lowest ready number is delivered first: recorded answers keep their order, and come before new ones.

use std::collections::{BTreeMap, HashMap};
use std::io;

use serde_json::value::to_raw_value;

use super::call::CallId;
use super::journal::{Finished, Line, Stored};
use crate::script::{SeedAndClock, Worker};

pub(super) struct Answer {
    /// The worker's id for the call, under which the answer is sent back.
    ticket: u64,
    call: CallId,
    at: u64,
    value: Stored,
}

impl Answer {
    /// Sends it with the random seed and the time that the script then sees, which are the same in every attempt.
    pub(super) fn send(self, worker: &mut Worker, run_seed: u64) -> io::Result<()> {
        let tick = SeedAndClock { seed: self.call.seed(run_seed), now_ms: self.at };
        worker.answer(self.ticket, to_raw_value(&self.value.load()?)?, tick);
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Replay {
    recorded: HashMap<CallId, (usize, Finished, Stored)>,
    ready: BTreeMap<usize, (u64, Finished, Stored)>,
    count: usize,
    /// The number of the latest delivered answer whose child wrote a file or ran a command. Later calls cannot be
    /// answered by an entry older than this, since its result predates the change.
    last_change: usize,
}

impl Replay {
    /// Records a result from an earlier attempt.
    pub(super) fn remember(&mut self, mut finished: Finished, line: &Line) {
        self.count += 1;
        if finished.error.is_some() {
            self.recorded.remove(&finished.call);
        } else {
            let answer = line.store("answer", finished.answer.take());
            self.recorded.insert(finished.call, (self.count, finished, answer));
        }
    }

    /// Queues the recorded answer to a call, if there is one that is still valid.
    pub(super) fn recall(&mut self, call: CallId, ticket: u64) -> Option<&Finished> {
        // A change that is on the branch must not be made twice, whatever has landed since.
        let is_valid = |(number, finished, _): &(usize, Finished, Stored)| {
            *number > self.last_change || finished.effects.landed
        };
        let (number, finished, answer) = self.recorded.remove(&call).filter(is_valid)?;
        Some(&self.ready.entry(number).or_insert((ticket, finished, answer)).1)
    }

    /// Queues the answer of a child that has just been journalled.
    pub(super) fn add(&mut self, mut finished: Finished, ticket: u64) {
        self.count += 1;
        let answer = Stored::InMemory(finished.answer.take());
        self.ready.insert(self.count, (ticket, finished, answer));
    }

    /// How many results there have been.
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Whether the script has heard of a change that was made after the first `count` results.
    pub(super) fn has_changed_since(&self, count: usize) -> bool {
        self.last_change > count
    }

    pub(super) fn next(&mut self) -> Option<Answer> {
        let (number, (ticket, Finished { call, at, changed, .. }, answer)) = self.ready.pop_first()?;
        if changed {
            self.last_change = self.last_change.max(number);
        }
        Some(Answer { ticket, call, at, value: answer })
    }
}
