//! The state that a resumed run carries over from its earlier attempts.

use std::collections::{HashMap, HashSet};

use super::budget::Amount;
use super::call::CallId;
use super::journal::{Candidate, Ending, Entry, Finished, Line, Started, Submitted};
use super::outcome::stops_the_run;
use super::replay::Replay;
use super::spending::Spending;

#[derive(Default)]
pub(super) struct PastAttempts {
    pub replay: Replay,
    pub spent: Spending,
    /// What each child reserved for requests that got neither a reply nor an error.
    reserved: HashMap<CallId, Vec<Amount>>,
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
    /// How many results the run had when the child started.
    started_after: usize,
    /// The name and the commit of an isolated child's branch.
    pub branch: Option<(String, String)>,
    /// Its change, if that was in the queue.
    pub submitted: Option<Submitted>,
    /// The commits as which the queue tried that change. After `match_branch`, only the one that landed.
    pub candidates: Vec<String>,
}

impl PastAttempts {
    pub(super) fn apply(&mut self, entry: Entry, line: &Line) {
        match entry {
            Entry::Started(Started { continued: true, .. }) => {}
            Entry::Started(Started { call, session, base, .. }) => {
                let (session, started_after) = (Some(session), self.replay.count());
                self.unfinished
                    .insert(call, Unfinished { session, base, started_after, ..Unfinished::default() });
            }
            Entry::Reserved { call, amount } => self.reserved.entry(call).or_default().push(amount),
            Entry::Released { call } => self.settle(call),
            Entry::Spent(spent) => {
                self.settle(spent.call);
                self.spent += spent.spending();
            }
            Entry::Submitted(submitted) => {
                let call = submitted.call;
                self.unfinished.entry(call).or_default().submitted = Some(submitted);
            }
            Entry::Branched { call, name, commit } => {
                self.unfinished.entry(call).or_default().branch = Some((name, commit))
            }
            Entry::Batch(batch) => {
                for Candidate { call, commit } in batch.changes {
                    self.unfinished.entry(call).or_default().candidates.push(commit);
                }
            }
            Entry::Finished(finished) => self.finish(finished, line),
            Entry::Ended(ended) => {
                self.spent += Spending::of_version_1(ended.unfinished);
                self.was_refused = ended.status == Ending::Refused;
            }
            Entry::Attempt { .. }
            | Entry::Asked { .. }
            | Entry::Log { .. }
            | Entry::Threw(_)
            | Entry::Checked { .. }
            | Entry::Reused(_)
            | Entry::Waited(_) => {}
        }
    }

    fn settle(&mut self, call: CallId) {
        self.reserved.get_mut(&call).and_then(Vec::pop);
    }

    /// What the requests that were cut off may have cost.
    pub(super) fn unanswered(&self) -> Amount {
        self.reserved.values().flatten().fold(Amount::default(), |sum, amount| sum + *amount)
    }

    fn finish(&mut self, finished: Finished, line: &Line) {
        self.spent += Spending::of_version_1(finished.usage);
        self.landed.extend(finished.effects.commit().filter(|_| finished.effects.landed).map(str::to_owned));
        match &finished.error {
            None => drop(self.unfinished.remove(&finished.call)),
            Some(failure) if stops_the_run(failure) => {}
            Some(_) => {
                let unfinished = self.unfinished.entry(finished.call).or_default();
                *unfinished = Unfinished { base: unfinished.base.take(), ..Unfinished::default() };
            }
        }
        self.replay.remember(finished, line);
    }

    /// Learns which waiting changes landed just before a kill. Returns a landed commit that the branch has lost.
    pub(super) fn match_branch(&mut self, on_branch: &HashSet<String>) -> Option<&String> {
        for unfinished in self.unfinished.values_mut() {
            unfinished.candidates.retain(|commit| on_branch.contains(commit));
        }
        self.landed.iter().find(|commit| !on_branch.contains(*commit))
    }

    /// The sessions of the children that may go on.
    pub(super) fn unfinished_sessions(&self) -> HashSet<String> {
        self.unfinished.values().filter_map(|unfinished| unfinished.session.clone()).collect()
    }

    /// Call it when the script asks. A child starts again if files have changed since it read them, as a finished
    /// one would.
    pub(super) fn drop_if_stale(&mut self, call: CallId) {
        if let Some(unfinished) = self.unfinished.get_mut(&call)
            && unfinished.submitted.is_none()
            && self.replay.has_changed_since(unfinished.started_after)
        {
            unfinished.session = None;
        }
    }

    pub(super) fn take_unfinished(&mut self, call: CallId) -> Unfinished {
        self.unfinished.remove(&call).unwrap_or_default()
    }
}
