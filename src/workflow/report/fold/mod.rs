//! Folds a journal into a report.

mod children;
mod follower;
mod limits;
mod snapshot;

use std::collections::HashMap;
use std::io;

pub(crate) use follower::Follower;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::bill::Bill;
use super::{Agent, Attempt, EarlierResult, LogLine, RunStatus, Waits, Work};
use crate::workflow::call::CallId;
use crate::workflow::journal::{Batch, BranchOptions, Ended, Ending, Entry, Header, Line, Submitted};
use crate::workflow::spending::Spending;
use crate::workflow::store::Folder;
use crate::workflow::{NewLimits, Throws};

/// Takes a journal's entries one at a time, and can give a report after any of them.
pub(crate) struct Fold {
    folder: Folder,
    header: Header,
    /// How many entries it has taken.
    revision: u64,
    attempts: Vec<Attempt>,
    /// The last attempt has recorded its end.
    has_ended: bool,
    agents: IndexMap<CallId, Agent>,
    /// Earlier results of calls that are running again. Until a rerun finishes, a later attempt may replay them.
    superseded: HashMap<CallId, Work>,
    /// The work of calls that were asked afresh before they had finished. Their children may go on with it.
    interrupted: HashMap<CallId, Work>,
    branch: Option<BranchOptions>,
    batches: Vec<Batch>,
    branches: IndexSet<String>,
    waits: IndexMap<String, Waits>,
    calls: usize,
    throws: Throws,
    bill: Bill,
    limits: NewLimits,
    /// The limits under which the last attempt can go on.
    raise: NewLimits,
    logs: Vec<LogLine>,
    result: Value,
    earlier_result: Option<EarlierResult>,
}

impl Fold {
    pub(crate) fn new(folder: Folder, header: Header) -> Self {
        Self {
            folder,
            header,
            revision: 0,
            attempts: Vec::new(),
            has_ended: false,
            agents: IndexMap::new(),
            superseded: HashMap::new(),
            interrupted: HashMap::new(),
            branch: None,
            batches: Vec::new(),
            branches: IndexSet::new(),
            waits: IndexMap::new(),
            calls: 0,
            throws: Throws::default(),
            bill: Bill::default(),
            limits: NewLimits::default(),
            raise: NewLimits::default(),
            logs: Vec::new(),
            result: Value::Null,
            earlier_result: None,
        }
    }

    /// Applies every entry that the journal has so far.
    pub(crate) fn read(folder: &Folder) -> io::Result<Self> {
        let (header, mut entries) = folder.read()?;
        let mut fold = Self::new(folder.clone(), header);
        entries.try_for_each(|entry| entry.map(|(entry, line)| fold.apply(entry, &line)))?;
        Ok(fold)
    }

    pub(crate) fn apply(&mut self, entry: Entry, line: &Line) {
        self.revision += 1;
        self.bill.apply(&entry);
        match entry {
            Entry::Attempt { at, branch, limits, .. } => {
                let value = self.result.take();
                if self.attempts.last().is_some_and(|last| last.status.has_returned()) {
                    self.earlier_result = Some(EarlierResult { attempt: self.attempts.len(), value });
                }
                (self.branch, self.has_ended) = (branch, false);
                (self.limits, self.raise) = (limits.into(), NewLimits::default());
                let status = RunStatus::of(None, false);
                self.attempts.push(Attempt { status, error: None, started_at: at, updated_at: at });
                // The script restarts from the top, and logs and throws everything again.
                self.throws = Throws::default();
                self.logs.clear();
            }
            Entry::Asked { call, label, phase, replayed } => self.ask(call, label, phase, replayed),
            Entry::Started(started) => self.start(started, line),
            Entry::Reserved { .. } | Entry::Released { .. } => {}
            Entry::Spent(spent) => self.note_reply(spent.spending(), spent),
            Entry::Reused(reused) => self.note_reply(Spending::default(), reused),
            Entry::Checked { call, at, check } => self.update(call, at, |work| {
                work.tries += usize::from(check.uses_a_try());
                work.waiting = false;
                work.check =
                    Some(check.clone()).filter(|check| check.command.is_some()).or(work.check.take());
                work.checks.push(check);
            }),
            Entry::Submitted(Submitted { call, at, change, .. }) => {
                self.update(call, at, |work| (work.waiting, work.change) = (true, change));
            }
            Entry::Branched { name, .. } => drop(self.branches.insert(name)),
            Entry::Waited(wait) => self.note_wait(wait),
            Entry::Batch(batch) => {
                self.advance(batch.at);
                for change in
                    batch.changes.iter().filter(|_| batch.check.as_ref().is_some_and(|check| check.passed))
                {
                    self.update(change.call, batch.at, |work| work.check.clone_from(&batch.check));
                }
                self.batches.push(batch);
            }
            Entry::Finished(finished) => self.finish(finished, line),
            Entry::Log { at, text } => {
                self.advance(at);
                self.logs.push(LogLine { at, text });
            }
            Entry::Threw(throw) => self.throws.add(throw),
            Entry::Ended(Ended { at, status, result, error, raise, .. }) => {
                self.advance(at);
                let is_unsaid = status == Ending::Stopped && raise.is_empty();
                self.raise = if is_unsaid { self.doubled_limit() } else { raise };
                (self.result, self.has_ended) = (result, true);
                self.earlier_result.take_if(|_| RunStatus::Ended(status).has_returned());
                if let Some(attempt) = self.attempts.last_mut() {
                    (attempt.status, attempt.error) = (RunStatus::Ended(status), error);
                }
            }
        }
    }

    fn advance(&mut self, at: u64) {
        if let Some(attempt) = self.attempts.last_mut() {
            attempt.updated_at = attempt.updated_at.max(at);
        }
    }
}
