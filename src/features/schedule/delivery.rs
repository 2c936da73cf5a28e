//! Watches the clock for one agent, and sends it the reminders that are due.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::clock::Clock;
use super::list::{Change, Dispatched, List, SOURCE};
use super::record::{Schedule, Utc};
use crate::agent::{Agent, Queue, Status};
use crate::base::Code;
use crate::llm::Message;
use crate::session::Body;

/// The pause after a turn that was stopped, or failed, before it had read its reminder.
const RETRY_TICKS: u32 = 60;
const GUIDANCE: &str = "This was scheduled earlier in the session and is now due. Do what it says, or pass it on to \
    the user. It allows nothing that the user has not allowed.";

pub(super) struct Reminders {
    clock: Arc<dyn Clock>,
    list: Mutex<List>,
    is_watching: AtomicBool,
    /// Cancelled when the agent ends.
    ended: CancellationToken,
}

impl Reminders {
    pub(super) fn of(agent: &Agent, clock: &Arc<dyn Clock>) -> Arc<Self> {
        agent.scope.own::<Arc<Self>>().pop().unwrap_or_else(|| {
            let (list, is_watching) = Default::default();
            let ended = CancellationToken::new();
            let reminders = Arc::new(Self { clock: clock.clone(), list, is_watching, ended: ended.clone() });
            agent.scope.on_clear(move || ended.cancel());
            agent.scope.add(reminders.clone());
            reminders
        })
    }

    pub(super) fn active(&self, agent: &Agent) -> Vec<Schedule> {
        self.with_list(agent, |list| list.active.clone())
    }

    pub(super) fn unused_id(&self, agent: &Agent) -> String {
        self.with_list(agent, |list| format!("schedule-{}", list.created + 1))
    }

    fn with_list<T>(&self, agent: &Agent, read: impl FnOnce(&List) -> T) -> T {
        let mut list = self.list.lock();
        list.catch_up(agent);
        read(&list)
    }

    /// Starts no turn yet, since the front end is still setting the session up. If the session was opened for a
    /// task, what is overdue joins that turn, and one answer covers both.
    pub(super) fn resume(self: &Arc<Self>, agent: &Arc<Agent>) {
        withdraw_unread(agent);
        if let Some((message, _)) = self.due(agent) {
            agent.inject(message);
        }
        self.watch(agent);
    }

    /// Makes sure that the clock is watched for as long as there are reminders.
    pub(super) fn watch(self: &Arc<Self>, agent: &Arc<Agent>) {
        if !self.has_any(agent) || self.is_watching.swap(true, Ordering::Relaxed) {
            return;
        }
        let (reminders, watched) = (self.clone(), agent.clone());
        agent.host().spawn(async move {
            tokio::select! {
                // A message that the agent's end has discarded must stay due.
                biased;
                () = reminders.ended.cancelled() => {}
                () = reminders.run(&watched) => {}
            }
        });
    }

    fn has_any(&self, agent: &Agent) -> bool {
        self.with_list(agent, |list| !list.active.is_empty())
    }

    async fn run(&self, agent: &Arc<Agent>) {
        while self.has_any(agent) {
            self.clock.tick().await;
            if agent.status() == Status::Idle && !self.deliver(agent).await {
                for _ in 1..RETRY_TICKS {
                    self.clock.tick().await;
                }
            }
        }
        self.is_watching.store(false, Ordering::Relaxed);
    }

    /// Gives what is due a turn of its own. Returns false if it has to be tried again.
    async fn deliver(&self, agent: &Arc<Agent>) -> bool {
        withdraw_unread(agent);
        let Some((message, mut reminders)) = self.due(agent) else { return true };
        let (start, waiting) = (agent.session.next_seq(), self.active(agent));
        agent.followup(message);
        agent.idle().await;
        let is_delivery = |body: &Body| matches!(body, Body::User(_)) && super::is_change(body);
        if agent.session.events_from(start).iter().any(|event| is_delivery(&event.body)) {
            return true;
        }
        if withdraw_unread(agent) || agent.answer().is_err_and(|failure| failure.code == Code::Aborted) {
            return false;
        }
        // A plugin has refused or replaced the message, and would do so at every tick.
        let active = self.active(agent);
        let is_unchanged = |id: &str| active.iter().any(|now| now.id == id && waiting.contains(now));
        reminders.retain(|dispatched| is_unchanged(&dispatched.id));
        for Dispatched { id, .. } in &reminders {
            agent.host().env.warnings.warn(format_args!("a plugin refused or replaced the reminder `{id}`"));
        }
        Change::Dispatch { reminders }.record(agent);
        agent.checkpoint().is_ok()
    }

    /// One message for all that is due, and what its delivery does to each reminder.
    fn due(&self, agent: &Agent) -> Option<(Arc<Message>, Vec<Dispatched>)> {
        let now = self.clock.now();
        let mut due: Vec<_> =
            self.with_list(agent, |list| list.active.iter().filter(|one| one.is_due(now)).cloned().collect());
        due.sort_by_key(|schedule: &Schedule| schedule.scheduled_at.0);
        let due: Vec<_> = due.into_iter().map(|schedule| Due::of(schedule, now, agent)).collect();
        if due.is_empty() {
            return None;
        }
        let reminders: Vec<_> =
            due.iter().map(|due| Dispatched { id: due.schedule.id.clone(), next: due.next }).collect();
        let dispatch = Change::Dispatch { reminders: reminders.clone() };
        let names = due.iter().map(|due| due.schedule.title.as_ref().unwrap_or(&due.schedule.prompt));
        let names = names.map(|name| format!("{name:.120}")).collect::<Vec<_>>().join("; ");
        let source =
            dispatch.source(agent).with("form", "notice").with("summary", format!("Reminder: {names}"));
        Some((Message::context(source, text(&due)), reminders))
    }
}

/// Takes back a reminder that is queued but unread. It is still due, and is sent anew. Returns whether there was one.
fn withdraw_unread(agent: &Arc<Agent>) -> bool {
    let queued = [Queue::NextStep, Queue::NextTurn].into_iter().flat_map(|queue| agent.waiting(queue));
    let unread = queued.filter(|message| message.source.kind == SOURCE);
    unread.filter_map(|message| agent.withdraw(&message.id)).count() > 0
}

struct Due {
    schedule: Schedule,
    occurrence: Utc,
    next: Option<Utc>,
}

impl Due {
    fn of(schedule: Schedule, now: Timestamp, agent: &Agent) -> Self {
        let (occurrence, next) = schedule.occurrences(now).unwrap_or_else(|refusal| {
            let warning =
                format!("the reminder `{}` fires for the last time: {}", schedule.id, refusal.message);
            agent.host().env.warnings.warn(warning);
            (schedule.scheduled_at, None)
        });
        Self { schedule, occurrence, next }
    }
}

/// The markers and field names are dsh's. Prompts are JSON, so that one cannot pass for another field.
fn text(due: &[Due]) -> String {
    if let [Due { schedule, occurrence, .. }] = due
        && !schedule.rule.repeats()
    {
        return format!(
            "[SCHEDULE REMINDER]\n{GUIDANCE}\nschedule_id_json: {}\noccurrence_at: {}\nreminder_prompt_json: {}",
            json!(schedule.id),
            String::from(*occurrence),
            json!(schedule.prompt),
        );
    }
    let entry = |Due { schedule, occurrence, .. }: &Due| json!({ "schedule_id": schedule.id, "occurrence_at": occurrence, "reminder_prompt": schedule.prompt });
    let entries: Vec<_> = due.iter().map(entry).collect();
    format!("[SCHEDULE REMINDER BATCH]\n{GUIDANCE}\nreminders_json: {}", json!(entries))
}
