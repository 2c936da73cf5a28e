//! Follows each call through the entries about it, across attempts.

use super::Fold;
use crate::base::Code;
use crate::workflow::call::CallId;
use crate::workflow::journal::{Effects, Finished, Line, Spent, Started};
use crate::workflow::outcome::{is_budget_refusal, stops_the_run};
use crate::workflow::report::{Agent, AgentStatus, Work};
use crate::workflow::spending::Spending;

impl Fold {
    pub(super) fn ask(&mut self, id: CallId, label: String, phase: String, replayed: bool) {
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

    pub(super) fn update(&mut self, call: CallId, at: u64, change: impl FnOnce(&mut Work)) {
        self.advance(at);
        if let Some(agent) = self.agents.get_mut(&call) {
            change(&mut agent.work);
        }
    }

    pub(super) fn start(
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

    pub(super) fn note_reply(
        &mut self,
        paid: Spending,
        Spent { call, provider, model, indirect, .. }: Spent,
    ) {
        self.update(call, 0, |work| {
            work.spend(paid);
            if !indirect {
                (work.provider, work.model) = (provider, model);
            }
        });
    }

    pub(super) fn finish(
        &mut self,
        Finished { call, at, answer, error, usage, effects, .. }: Finished,
        line: &Line,
    ) {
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
}
