//! The state that a resumed run carries over from its earlier attempts.

use std::collections::HashMap;

use super::call::CallId;
use super::journal::{Finished, Started};
use super::replay::Replay;
use crate::llm::Usage;

#[derive(Default)]
pub(super) struct PastAttempts {
    pub replay: Replay,
    pub spent: Usage,
    /// The base commit of each isolated child that has no answer yet.
    pub bases: HashMap<CallId, String>,
    /// The last attempt ended because the API key or the account balance was rejected.
    pub was_refused: bool,
}

impl PastAttempts {
    pub(super) fn note_start(&mut self, Started { call, base, .. }: Started) {
        self.bases.extend(base.map(|base| (call, base)));
    }

    pub(super) fn note_finish(&mut self, finished: Finished) {
        self.spent += finished.usage;
        if finished.error.is_none() {
            self.bases.remove(&finished.call);
        }
        self.replay.remember(finished);
    }
}
