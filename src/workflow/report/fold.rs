//! Folds a journal into a report.

use std::collections::HashMap;
use std::io;

use indexmap::IndexMap;
use serde_json::Value;

use super::{Agent, AgentStatus, Attempt, LogLine, Report, RunStatus, Totals, VERSION, Work};
use crate::llm::Usage;
use crate::workflow::call::CallId;
use crate::workflow::journal::{Contents, Ended, Entry, Finished, Header, Started};
use crate::workflow::store::Folder;

/// Takes a journal's entries one at a time, and can give a report after any of them.
pub(crate) struct Fold {
    folder: Folder,
    header: Header,
    attempts: Vec<Attempt>,
    agents: IndexMap<CallId, Agent>,
    /// Earlier results of calls that are running again. Until a rerun finishes, a later attempt may replay them.
    superseded: HashMap<CallId, Work>,
    calls: usize,
    spent: Usage,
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
            calls: 0,
            spent: Usage::default(),
            logs: Vec::new(),
            result: Value::Null,
        }
    }

    /// Applies every entry that the journal has so far.
    pub(crate) fn read(folder: &Folder) -> io::Result<Self> {
        let Contents { header, entries } = folder.read()?;
        let mut fold = Self::new(folder.clone(), header);
        entries.into_iter().for_each(|entry| fold.apply(entry));
        Ok(fold)
    }

    pub(crate) fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Attempt { at, .. } => {
                let status = RunStatus::of(None, false);
                self.attempts.push(Attempt { status, error: None, started_at: at, updated_at: at });
                self.result = Value::Null;
                // The script restarts from the top, and logs everything again.
                self.logs.clear();
            }
            Entry::Asked { call, label, phase, replayed } => self.ask(call, label, phase, replayed),
            Entry::Started(started) => self.start(started),
            Entry::Finished(finished) => self.finish(finished),
            Entry::Log { at, text } => {
                self.advance(at);
                self.logs.push(LogLine { at, text });
            }
            Entry::Ended(Ended { at, status, result, error, unfinished }) => {
                self.advance(at);
                self.spent += unfinished;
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
        let recorded = if replayed { self.superseded.remove(&id) } else { None };
        let work = recorded.unwrap_or_else(|| Work::queued(attempt));
        self.calls += 1;
        self.agents.insert(id, Agent { id, label, phase, replayed, work, asked: (attempt, self.calls) });
    }

    fn start(&mut self, Started { call, at, session, prompt, base }: Started) {
        self.advance(at);
        let Some(agent) = self.agents.get_mut(&call) else { return };
        agent.work = Work {
            status: AgentStatus::Running,
            started_at: Some(at),
            transcript: Some(self.folder.transcript(&session)),
            prompt: Some(prompt),
            base,
            ..Work::queued(self.attempts.len())
        };
    }

    fn finish(&mut self, Finished { call, at, answer, error, usage, branch, .. }: Finished) {
        self.advance(at);
        self.spent += usage;
        self.superseded.remove(&call);
        let Some(Agent { work, .. }) = self.agents.get_mut(&call) else { return };
        work.status = if error.is_some() { AgentStatus::Failed } else { AgentStatus::Completed };
        (work.error, work.error_code) = error.map(|failure| (failure.message, failure.code)).unzip();
        work.ended_at = Some(at);
        work.duration_ms = work.started_at.map(|start| at.saturating_sub(start));
        (work.tokens, work.answer, work.branch) = (usage.into(), answer, branch);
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
            tokens: self.spent.into(),
            duration_ms: attempts
                .iter()
                .map(|attempt| attempt.updated_at - attempt.started_at)
                .fold(0, u64::saturating_add),
        };
        let Header { name, cwd, script, route, args, created_at, .. } = &self.header;
        Report {
            version: VERSION,
            id: &self.folder.id,
            name,
            status,
            error: self.attempts.last().and_then(|last| last.error.as_deref()),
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
