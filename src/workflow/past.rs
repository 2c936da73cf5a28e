//! The state that a resumed run carries over from its earlier attempts.

use std::collections::{HashMap, HashSet};

use super::call::CallId;
use super::journal::{Candidate, Ending, Entry, Finished, Started, Submitted};
use super::outcome::stops_the_run;
use super::replay::Replay;
use crate::llm::Usage;

#[derive(Default)]
pub(super) struct PastAttempts {
    pub replay: Replay,
    pub spent: Usage,
    unfinished: HashMap<CallId, Unfinished>,
    /// The commits that are known to have landed.
    landed: Vec<String>,
    /// The last attempt ended because the API key or the account balance was rejected.
    pub was_refused: bool,
}

/// How far a call with no answer has got.
#[derive(Default)]
pub(super) struct Unfinished {
    /// Set if the child goes on from its log.
    pub session: Option<String>,
    /// The commit that an isolated child starts from.
    pub base: Option<String>,
    pub failed_tries: u32,
    /// What that was when its change joined the queue.
    failed_before_queue: u32,
    /// Its change, if that was in the queue.
    pub submitted: Option<Submitted>,
    /// The commits as which the queue tried that change. After `match_branch`, only the one that landed.
    pub candidates: Vec<String>,
}

impl PastAttempts {
    pub(super) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Started(Started { call, continued: true, .. }) => {
                let unfinished = self.unfinished.entry(call).or_default();
                unfinished.failed_tries = unfinished.failed_before_queue;
            }
            Entry::Started(Started { call, session, base, .. }) => {
                self.unfinished
                    .insert(call, Unfinished { session: Some(session), base, ..Unfinished::default() });
            }
            Entry::Spent(spent) => self.spent += spent.usage,
            Entry::Checked { call, check, .. } => {
                self.unfinished.entry(call).or_default().failed_tries += u32::from(check.uses_a_try());
            }
            Entry::Submitted(submitted) => {
                let unfinished = self.unfinished.entry(submitted.call).or_default();
                (unfinished.submitted, unfinished.failed_before_queue) =
                    (Some(submitted), unfinished.failed_tries);
            }
            Entry::Batch(batch) => {
                for Candidate { call, commit } in batch.changes {
                    self.unfinished.entry(call).or_default().candidates.push(commit);
                }
            }
            Entry::Finished(finished) => self.finish(finished),
            Entry::Ended(ended) => {
                self.spent += ended.unfinished;
                self.was_refused = ended.status == Ending::Refused;
            }
            Entry::Attempt { .. } | Entry::Asked { .. } | Entry::Log { .. } => {}
        }
    }

    fn finish(&mut self, finished: Finished) {
        self.spent += finished.usage;
        self.landed.extend(finished.effects.commit().filter(|_| finished.effects.landed).map(str::to_owned));
        match &finished.error {
            None => drop(self.unfinished.remove(&finished.call)),
            Some(failure) if stops_the_run(failure) => {}
            Some(_) => {
                let unfinished = self.unfinished.entry(finished.call).or_default();
                *unfinished = Unfinished { base: unfinished.base.take(), ..Unfinished::default() };
            }
        }
        self.replay.remember(finished);
    }

    /// Learns which waiting changes landed just before a kill. Returns a landed commit that the branch has lost.
    pub(super) fn match_branch(&mut self, on_branch: &HashSet<String>) -> Option<&String> {
        for unfinished in self.unfinished.values_mut() {
            unfinished.candidates.retain(|commit| on_branch.contains(commit));
        }
        self.landed.iter().find(|commit| !on_branch.contains(*commit))
    }

    pub(super) fn take_unfinished(&mut self, call: CallId) -> Unfinished {
        match self.unfinished.remove(&call).unwrap_or_default() {
            // The change is judged again, and must not use up a second try.
            waiting @ Unfinished { submitted: Some(_), .. } => {
                Unfinished { failed_tries: waiting.failed_before_queue, ..waiting }
            }
            Unfinished { base, .. } => Unfinished { base, ..Unfinished::default() },
        }
    }
}
