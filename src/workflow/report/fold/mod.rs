//! Folds a journal into a report.

mod children;
mod snapshot;

use std::collections::HashMap;
use std::io;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::bill::Bill;
use super::{Agent, Attempt, LogLine, RunStatus, Waits, Work};
use crate::workflow::call::CallId;
use crate::workflow::journal::{Batch, BranchOptions, Ended, Entry, Header, Line, Submitted, Wait};
use crate::workflow::spending::Spending;
use crate::workflow::store::Folder;
use crate::workflow::{NewLimits, Throws};

/// Takes a journal's entries one at a time, and can give a report after any of them.
pub(crate) struct Fold {
    folder: Folder,
    header: Header,
    attempts: Vec<Attempt>,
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
    /// The limits under which the last attempt can go on.
    raise: NewLimits,
    logs: Vec<LogLine>,
    result: Value,
}

impl Fold {
    pub(crate) fn new(folder: Folder, header: Header) -> Self {
        Self {
            folder,
            header,
            attempts: Vec::new(),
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
            raise: NewLimits::default(),
            logs: Vec::new(),
            result: Value::Null,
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
        self.bill.apply(&entry);
        match entry {
            Entry::Attempt { at, branch, .. } => {
                (self.branch, self.raise) = (branch, NewLimits::default());
                let status = RunStatus::of(None, false);
                self.attempts.push(Attempt { status, error: None, started_at: at, updated_at: at });
                self.result = Value::Null;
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
            Entry::Waited(Wait { at, cause, duration_ms }) => {
                self.advance(at);
                let waits =
                    self.waits.entry(cause.clone()).or_insert_with(|| Waits { cause, ..Waits::default() });
                waits.count += 1;
                waits.longest_ms = waits.longest_ms.max(duration_ms);
                waits.total_ms = waits.total_ms.saturating_add(duration_ms);
                waits.until = waits.until.max(at.saturating_add(duration_ms));
            }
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
                self.raise = raise;
                self.result = result;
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
