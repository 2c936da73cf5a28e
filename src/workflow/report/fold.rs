//! Folds a journal into a report.

use std::collections::{HashMap, HashSet};
use std::io;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::bill::Bill;
use super::{
    Agent, AgentStatus, Attempt, BranchReport, LogLine, Report, RunStatus, Totals, VERSION, Waits, Work,
};
use crate::base::Code;
use crate::workflow::call::CallId;
use crate::workflow::journal::{
    Batch, BranchOptions, Effects, Ended, Ending, Entry, Finished, Header, Line, Spent, Started, Submitted,
    Wait,
};
use crate::workflow::outcome::{is_budget_refusal, stops_the_run};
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

    fn ask(&mut self, id: CallId, label: String, phase: String, replayed: bool) {
        let attempt = self.attempts.len();
        let earlier = self.agents.get(&id).filter(|agent| agent.work.status == AgentStatus::Completed);
        self.superseded.extend(earlier.map(|agent| (id, agent.work.clone())));
        let unfinished = self
            .agents
            .get(&id)
            .filter(|agent| agent.work.started_at.is_some() && agent.work.status != AgentStatus::Completed);
        self.interrupted.extend(unfinished.map(|agent| (id, agent.work.clone())));
        let recorded = if replayed { self.superseded.remove(&id) } else { None };
        let work = recorded.unwrap_or_else(|| Work::queued(attempt));
        self.calls += 1;
        self.agents.insert(id, Agent { id, label, phase, replayed, work, asked: (attempt, self.calls) });
    }

    fn update(&mut self, call: CallId, at: u64, change: impl FnOnce(&mut Work)) {
        self.advance(at);
        if let Some(agent) = self.agents.get_mut(&call) {
            change(&mut agent.work);
        }
    }

    fn start(
        &mut self,
        Started { call, at, session, prompt, base, command, continued }: Started,
        line: &Line,
    ) {
        let earlier = self.interrupted.remove(&call).filter(|_| continued);
        let work = Work {
            status: AgentStatus::Running,
            error: None,
            error_code: None,
            attempt: self.attempts.len(),
            started_at: Some(at),
            ended_at: None,
            duration_ms: None,
            transcript: (!command).then(|| self.folder.transcript(&session)),
            prompt: line.store("prompt", prompt.into()),
            base,
            command,
            ..earlier.unwrap_or_else(|| Work { tries: 1, ..Work::queued(0) })
        };
        self.update(call, at, |old| *old = work);
    }

    fn note_reply(&mut self, paid: Spending, Spent { call, provider, model, indirect, .. }: Spent) {
        self.update(call, 0, |work| {
            work.spend(paid);
            if !indirect {
                (work.provider, work.model) = (provider, model);
            }
        });
    }

    fn finish(&mut self, Finished { call, at, answer, error, usage, effects, .. }: Finished, line: &Line) {
        self.superseded.remove(&call);
        self.update(call, at, |work| {
            work.spend(Spending::of_version_1(usage));
            work.status = match &error {
                None => AgentStatus::Completed,
                Some(failure)
                    if matches!(
                        failure.code,
                        Code::BranchFailed | Code::ProviderUnavailable | Code::MachineLimit
                    ) =>
                {
                    AgentStatus::Unfinished
                }
                Some(failure) if is_budget_refusal(failure) => AgentStatus::Unfinished,
                Some(_) => AgentStatus::Failed,
            };
            work.waiting &= error.as_ref().is_some_and(stops_the_run);
            // No try follows the last one that was turned down.
            let is_out_of_tries = error.as_ref().is_some_and(|failure| failure.code == Code::CheckFailed);
            work.tries = work.tries.saturating_sub(usize::from(is_out_of_tries)).max(1);
            (work.error, work.error_code) = error.map(|failure| (failure.message, failure.code)).unzip();
            work.ended_at = Some(at);
            work.duration_ms = work.started_at.map(|start| at.saturating_sub(start));
            (work.answer, work.remarks) = (line.store("answer", answer), effects.remarks());
            let Effects { change, landed, branch, undone, not_undone, notes } = effects;
            [work.undone, work.not_undone] = [undone, not_undone]
                .map(|paths| paths.iter().map(|path| path.display().to_string()).collect());
            (work.change, work.landed, work.branch, work.notes) =
                (change.unwrap_or_default(), landed, branch, notes);
        });
    }

    /// `is_live` says whether a process holds the journal. Ask that before reading the entries, so that a run
    /// that ends in between is not taken for one that was killed.
    pub(crate) fn report(&self, is_live: bool) -> Report<'_> {
        let mut attempts = self.attempts.clone();
        if let Some(last) = attempts.last_mut().filter(|_| is_live) {
            last.status = RunStatus::Running;
        }
        let status = attempts.last().map_or(RunStatus::of(None, is_live), |last| last.status);
        let agents = self.agents(status);
        let count = |status| agents.iter().filter(|agent| agent.work.status == status).count();
        let totals = Totals {
            agents: agents.len(),
            queued: count(AgentStatus::Queued),
            running: count(AgentStatus::Running),
            completed: count(AgentStatus::Completed),
            failed: count(AgentStatus::Failed),
            unfinished: count(AgentStatus::Unfinished),
            replayed: agents.iter().filter(|agent| agent.replayed).count(),
            tokens: self.bill.spent.usage.into(),
            cost: self.bill.spent.cost,
            models: self.bill.models(&self.header.route),
            saved: self.bill.savings(),
            duration_ms: attempts
                .iter()
                .map(|attempt| attempt.updated_at - attempt.started_at)
                .fold(0, u64::saturating_add),
        };
        let Header { name, cwd, script, route, args, created_at, .. } = &self.header;
        let branch = self.branch.as_ref().map(|options| BranchReport {
            options,
            name: &options.name,
            base: options.base.as_deref(),
            check: options.check.as_ref().map(|check| check.command.to_string()),
            setup: options.setup.as_ref().map(|setup| setup.command.to_string()),
            landed: self.agents.values().filter(|agent| agent.work.landed).count(),
            waiting: agents.iter().filter(|agent| agent.work.waiting).count(),
            batches: &self.batches,
        });
        let named: HashSet<_> = agents.iter().filter_map(|agent| agent.work.branch.as_ref()).collect();
        Report {
            branch,
            earlier_branches: self
                .branches
                .iter()
                .filter(|name| !named.contains(name))
                .map(String::as_str)
                .collect(),
            waits: self.waits.values().collect(),
            version: VERSION,
            id: &self.folder.id,
            name,
            status,
            error: self.attempts.last().and_then(|last| last.error.as_deref()),
            resume: (!matches!(status, RunStatus::Running | RunStatus::Ended(Ending::Completed)))
                .then(|| self.raise.command(&self.folder.id)),
            resume_limits: self.raise,
            cwd,
            script,
            provider: &route.provider,
            model: &route.model,
            args,
            created_at: *created_at,
            updated_at: attempts.last().map_or(*created_at, |last| last.updated_at),
            totals,
            attempts,
            agents,
            throws: &self.throws,
            logs: &self.logs,
            result: &self.result,
        }
    }

    /// The calls of the last attempt. Until the script returns, calls that finished in earlier attempts are included
    /// too, since it may still reach them.
    fn agents(&self, status: RunStatus) -> Vec<Agent> {
        let belongs = |agent: &&Agent| {
            agent.asked.0 == self.attempts.len() || !status.has_returned() && agent.work.has_finished()
        };
        let mut agents: Vec<_> = self.agents.values().filter(belongs).cloned().collect();
        if status.has_returned() {
            agents.sort_by_key(|agent| agent.asked);
        }
        if status != RunStatus::Running {
            for agent in agents.iter_mut().filter(|agent| !agent.work.has_finished()) {
                agent.work.status = AgentStatus::Unfinished;
            }
        }
        agents
    }
}
