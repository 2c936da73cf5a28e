//! A run's children: queues each call, starts it when the limits allow, and records how it ended.

use std::io;

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Done, Run};
use crate::base::Code;
use crate::llm::Usage;
use crate::session::now_ms;
use crate::workflow::Progress;
use crate::workflow::branch::broken;
use crate::workflow::budget::Budget;
use crate::workflow::journal::{Entry, Finished};
use crate::workflow::outcome::{Stop, stops_the_run};
use crate::workflow::permits::Permit;
use crate::workflow::program::check_limits;
use crate::workflow::task::Task;
use crate::workflow::waiting::WaitingCall;

impl Run {
    /// After the key or the balance was rejected, only one child runs until a request succeeds.
    pub(super) fn is_probing(&self) -> bool {
        self.past.was_refused && !self.context.accounting.answered.is_cancelled()
    }

    pub(super) async fn enqueue(
        &mut self,
        ticket: u64,
        request: Box<RawValue>,
        line: Option<u32>,
    ) -> Result<(), Stop> {
        let plan = self.planner.plan(&request, line).await?;
        let (call, label, phase) = (self.planner.identify(&plan), plan.call.label(), plan.call.phase());
        self.report(Progress::Queued { phase });
        let recalled = self.past.replay.recall(call, ticket);
        let replayed = recalled.is_some();
        if let Some(finished) = recalled {
            self.summary.note_replayed(&label, finished);
            self.report(Progress::Replayed { phase });
        } else {
            let (has_budget, steps) = (self.context.accounting.budget.is_some(), self.context.limits.steps);
            if let Some(child) = &plan.program
                && let Err(failure) = check_limits(child.program.name(), has_budget, steps.is_some())
            {
                self.stop.get_or_insert(Stop::Fatal(failure));
            }
            self.past.drop_if_stale(call);
            self.waiting.push(WaitingCall { ticket, call, request, line });
        }
        self.journal.add(&Entry::Asked { call, label, phase: phase.to_owned(), replayed });
        Ok(())
    }

    pub(super) async fn admit(&mut self) -> Result<(), Stop> {
        let context = self.context.clone();
        while self.stop.is_none() && self.waiting.len() > 0 && (self.running.is_empty() || !self.is_probing())
        {
            let Some(permit) = context.permits.try_take() else { break };
            if self.summary.ended() + self.running.len() >= context.limits.agents {
                self.stop = Some(Stop::TooManyAgents(context.limits.agents));
            } else if let Some(limit) =
                context.limits.failures.filter(|limit| self.summary.failure_count() >= *limit)
            {
                self.stop = Some(Stop::TooManyFailures(limit));
            } else if let Some(waiting) = self.waiting.pop() {
                self.start(waiting, permit).await?;
            }
        }
        Ok(())
    }

    async fn start(
        &mut self,
        WaitingCall { ticket, call, request, line }: WaitingCall,
        permit: Permit,
    ) -> Result<(), Stop> {
        let plan = self.planner.plan(&request, line).await?;
        let repository = plan.call.options.isolation.and(self.planner.repository.as_ref());
        repository.iter().try_for_each(|repository| self.context.make_pool(repository, &self.past))?;
        let mut earlier = self.past.take_unfinished(call);
        if let Some(repository) = repository {
            earlier.base =
                Some(match earlier.base.take().or_else(|| Some(self.context.queue.get()?.tip())) {
                    Some(base) => base,
                    None => repository.head().await.map_err(broken("read HEAD"))?,
                });
        }
        self.report(Progress::Started { phase: plan.call.phase() });
        let mut task = Box::new(Task::new(&self.context, call, plan, line, earlier, permit));
        self.journal.add(&Entry::Started(task.started()));
        self.running.push(Box::pin(async move {
            let result = task.run().await;
            (ticket, task, result)
        }));
        Ok(())
    }

    /// Journals a child's result, and queues what the script gets: its answer, or null.
    pub(super) fn finish_child(&mut self, (ticket, mut task, result): Done) -> io::Result<()> {
        let (answer, error) =
            result.map_or_else(|failure| (Value::Null, Some(failure)), |answer| (answer, None));
        let (changed, effects) = (task.has_changed_files(), std::mem::take(&mut task.effects));
        let finished = Finished {
            call: task.call,
            at: now_ms(),
            answer,
            error,
            usage: Usage::default(),
            changed,
            effects,
        };
        self.journal.add(&Entry::Finished(finished.clone()));
        self.journal.flush()?;

        let (phase, label) = (task.plan.call.phase(), task.label.as_str());
        self.report(match &finished.error {
            Some(failure) if stops_the_run(failure) => Progress::Suspended { phase },
            error => {
                Progress::Finished { phase, label, error: error.as_ref().map(|error| error.message.as_str()) }
            }
        });
        // If the failure stops the whole run, the script gets nothing: it could mistake a null for a real result.
        if let Some(failure) = finished.error.as_ref().filter(|failure| stops_the_run(failure)) {
            let overrun = self.context.accounting.budget.as_ref().and_then(Budget::overrun);
            let overrun = overrun.filter(|_| failure.code == Code::OverBudget);
            self.stop.get_or_insert(overrun.map_or_else(|| Stop::Fatal(failure.clone()), Stop::OverBudget));
            self.summary.note_effects(&task.label, &finished);
            self.summary.unfinished += 1;
            self.summary.half_done += usize::from(task.meter.activity.lock().steps > 0);
            return Ok(());
        }
        if finished.error.is_none() {
            self.context.accounting.reply_cache.append(&task.meter.activity.lock().replies)?;
        }
        let transcript = (!task.is_command()).then(|| self.context.folder.transcript(&task.id));
        self.summary.note_finished(std::mem::take(&mut task.label), &finished, transcript);
        self.past.replay.add(finished, ticket);
        Ok(())
    }
}
