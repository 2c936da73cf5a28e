//! The report as of the last entry that was applied.

use std::collections::HashSet;

use super::Fold;
use crate::session::now_ms;
use crate::workflow::journal::{Ending, Header};
use crate::workflow::report::{Agent, AgentStatus, BranchReport, Report, RunStatus, Totals, VERSION};

impl Fold {
    /// `is_live` says whether a process holds the journal. Ask that before reading the entries, so that a run
    /// that ends in between is not taken for one that was killed.
    pub(crate) fn report(&self, is_live: bool) -> Report<'_> {
        let (report, agents) = self.outline(is_live);
        let agents = agents.into_iter().map(|agent| agent.as_shown_in(report.status)).collect();
        Report { agents, ..report }
    }

    /// The report without its agents, which are given beside it so that they need not be copied.
    pub(super) fn outline(&self, is_live: bool) -> (Report<'_>, Vec<&Agent>) {
        let mut attempts = self.attempts.clone();
        if let Some(last) = attempts.last_mut().filter(|_| is_live) {
            last.status = RunStatus::Running;
            if !self.has_ended {
                last.updated_at = last.updated_at.max(now_ms());
            }
        }
        let status = attempts.last().map_or(RunStatus::of(None, is_live), |last| last.status);
        let agents = self.agents(status);
        let count = |wanted| agents.iter().filter(|agent| agent.status_in(status) == wanted).count();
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
        let report = Report {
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
            limits: self.limits,
            cwd,
            script,
            provider: &route.provider,
            model: &route.model,
            args,
            created_at: *created_at,
            updated_at: self.attempts.last().map_or(*created_at, |last| last.updated_at),
            totals,
            attempts,
            agents: Vec::new(),
            throws: &self.throws,
            logs: &self.logs,
            result: &self.result,
            earlier_result: self.earlier_result.as_ref(),
        };
        (report, agents)
    }

    /// The calls of the last attempt. Until the script returns, calls that finished in earlier attempts are included
    /// too, since it may still reach them.
    fn agents(&self, status: RunStatus) -> Vec<&Agent> {
        let belongs = |agent: &&Agent| {
            agent.asked.0 == self.attempts.len() || !status.has_returned() && agent.work.has_finished()
        };
        let mut agents: Vec<_> = self.agents.values().filter(belongs).collect();
        if status.has_returned() {
            agents.sort_by_key(|agent| agent.asked);
        }
        agents
    }
}
