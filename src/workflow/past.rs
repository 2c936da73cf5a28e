//! What the earlier attempts of a run leave to the next.

use std::collections::HashMap;

use super::call::CallId;
use super::journal::{Finished, Started};
use super::replay::Replay;
use crate::llm::Usage;

#[derive(Default)]
pub(super) struct Past {
    pub replay: Replay,
    pub spent: Usage,
    /// The commit that each isolated child with no answer yet started from.
    pub bases: HashMap<CallId, String>,
    /// The provider refused the key or the balance, and may still.
    pub was_refused: bool,
}

impl Past {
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
