//! Tells an agent that a job of its own has ended.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::Job;
use crate::agent::{Agent, Notice, Queue, Scope, Status};
use crate::llm::{Message, Source};

/// How completion notices are delivered. The job tools add it to the scope, and no job can start without it.
#[derive(Clone, Copy)]
pub(crate) struct Delivery {
    /// How many turns completion notices may start between two user messages.
    pub max_wakes: Option<u32>,
}

#[derive(Default)]
struct Wakes(AtomicU32);

impl Delivery {
    pub(crate) fn install(self, scope: &Scope) {
        scope.add(self);
        if self.max_wakes.is_some_and(|most| most > 0) {
            scope.observe(|agent, notice| {
                if matches!(notice, Notice::Claimed { message, .. } if message.source.is_user()) {
                    agent.scope.state::<Wakes>().0.store(0, Ordering::Relaxed);
                }
            });
        }
    }

    pub(crate) fn announce(self, agent: &Arc<Agent>, job: &Job) {
        let snapshot = job.snapshot();
        let (id, kind, label, status) = (&job.id, &snapshot.kind, &snapshot.label, snapshot.status_line());
        let source = Source::new("plugin")
            .with("plugin", "tool-jobs")
            .with("form", "notice")
            .with("summary", format!("{kind} {label} {status}"));
        let text =
            format!("background job {id} ({kind}: {label}) has ended {status}. job_output has the rest.");
        let message = Message::context(source, text);
        *job.notice.lock() = Some(message.id.clone());
        let wake = self.max_wakes.is_none_or(|most| {
            let opens_turn = u32::from(agent.status() == Status::Idle);
            agent.scope.state::<Wakes>().0.fetch_add(opens_turn, Ordering::Relaxed) < most
        });
        agent.send(message, Queue::NextStep, wake);
    }
}

/// Removes a job's queued completion notice, once the agent has learned of the end through a tool.
pub(crate) fn withdraw(agent: &Arc<Agent>, job: &Job) {
    let waiting = job.notice.lock().take();
    if let Some(id) = waiting {
        agent.withdraw(&id);
    }
}
