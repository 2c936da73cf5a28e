//! Follows each call through the entries about it, across attempts.

use super::Fold;
use crate::base::Code;
use crate::workflow::call::CallId;
use crate::workflow::journal::{Effects, Finished, Line, Spent, Started, Wait};
use crate::workflow::outcome::{is_budget_refusal, stops_the_run};
use crate::workflow::report::{Agent, AgentStatus, Retry, Waits, Work};
use crate::workflow::spending::Spending;

impl Fold {
    pub(super) fn ask(&mut self, id: CallId, label: String, phase: String, replayed: bool) {
        let attempt = self.attempts.len();
        let completed = self.agents.get(&id).filter(|agent| agent.work.status == AgentStatus::Completed);
        self.superseded.extend(completed.map(|agent| (id, agent.work.clone())));
        let unfinished = self
            .agents
            .get(&id)
            .filter(|agent| agent.work.started_at.is_some() && agent.work.status != AgentStatus::Completed);
        self.interrupted.extend(unfinished.map(|agent| (id, agent.work.clone())));
        let recorded = if replayed { self.superseded.remove(&id) } else { None };
        let work = recorded.unwrap_or_else(|| Work::queued(attempt));
        self.calls += 1;
        let before = self.agents.get(&id).filter(|_| !replayed);
        let earlier = before.and_then(|agent| agent.work.verdict().or_else(|| agent.earlier.clone()));
        let (revision, asked) = (self.revision, (attempt, self.calls));
        self.agents.insert(id, Agent { id, label, phase, replayed, work, earlier, revision, asked });
    }

    pub(super) fn update(&mut self, call: CallId, at: u64, change: impl FnOnce(&mut Work)) {
        self.advance(at);
        if let Some(agent) = self.agents.get_mut(&call) {
            change(&mut agent.work);
            agent.revision = self.revision;
            agent.earlier.take_if(|_| agent.work.has_finished());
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
            retry: None,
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
        Spent { call, at, provider, model, indirect, .. }: Spent,
    ) {
        self.update(call, at, |work| {
            work.spend(paid);
            work.retry = None;
            if !indirect {
                (work.provider, work.model) = (provider, model);
            }
        });
    }

    pub(super) fn note_wait(&mut self, Wait { at, call, cause, duration_ms }: Wait) {
        self.advance(at);
        let until = at.saturating_add(duration_ms);
        if let Some(call) = call {
            self.update(call, at, |work| {
                work.retries += 1;
                work.retry = Some(Retry { cause: cause.clone(), at: until });
            });
        }
        let waits = self.waits.entry(cause.clone()).or_insert_with(|| Waits { cause, ..Waits::default() });
        waits.count += 1;
        waits.longest_ms = waits.longest_ms.max(duration_ms);
        waits.total_ms = waits.total_ms.saturating_add(duration_ms);
        waits.until = waits.until.max(until);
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
            (work.ended_at, work.retry) = (Some(at), None);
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
