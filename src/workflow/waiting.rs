//! The calls that have not started, in the order in which they will.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::call::CallId;

/// It is kept as JSON text to save memory, since there may be thousands.
pub(super) struct WaitingCall {
    pub ticket: u64,
    pub call: CallId,
    pub request: Box<RawValue>,
    pub line: Option<u32>,
}

/// A call that follows from an answer goes ahead of those made before that answer. So an item goes through all its
/// stages before new items start, and a stop leaves few half done.
#[derive(Default)]
pub(super) struct Waiting {
    answers: u64,
    calls: BTreeMap<(Reverse<u64>, u64), WaitingCall>,
}

impl Waiting {
    pub(super) fn note_answer(&mut self) {
        self.answers += 1;
    }

    pub(super) fn push(&mut self, call: WaitingCall) {
        self.calls.insert((Reverse(self.answers), call.ticket), call);
    }

    pub(super) fn pop(&mut self) -> Option<WaitingCall> {
        self.calls.pop_first().map(|(_, call)| call)
    }

    pub(super) fn len(&self) -> usize {
        self.calls.len()
    }
}
