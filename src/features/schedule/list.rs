//! A session's reminders, folded from its log.
//!
//! A delivery is recorded inside the message that the model reads. No kill can come between the two, so a reminder
//! is neither lost nor repeated.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::record::{Schedule, Utc};
use crate::agent::Agent;
use crate::llm::Source;
use crate::session::Body;

const EVENT: &str = "schedule/change";
pub(super) const SOURCE: &str = "schedule";
/// The member of a message's source that holds its change.
const CHANGE: &str = "change";
const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "operation", rename_all = "lowercase")]
pub(super) enum Change {
    Create { schedule: Schedule },
    Update { schedule: Schedule },
    Delete { id: String },
    Dispatch { reminders: Vec<Dispatched> },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Dispatched {
    pub id: String,
    /// `None` ends the reminder.
    pub next: Option<Utc>,
}

impl Change {
    fn stored(&self, agent: &Agent) -> Value {
        let mut stored = json!(self);
        stored["version"] = VERSION.into();
        stored["session"] = agent.id().into();
        stored
    }

    pub(super) fn record(&self, agent: &Arc<Agent>) {
        agent.record(Body::other(EVENT, self.stored(agent)));
    }

    /// The source of a message that makes this change by entering the history.
    pub(super) fn source(&self, agent: &Agent) -> Source {
        Source::new(SOURCE).with(CHANGE, self.stored(agent))
    }
}

fn stored_in(body: &Body) -> Option<&Map<String, Value>> {
    match body {
        Body::Other { kind, data } if kind == EVENT => Some(data),
        Body::User(message) if message.source.kind == SOURCE => {
            message.source.details.get(CHANGE)?.as_object()
        }
        _ => None,
    }
}

/// Whether the event creates, changes, delivers or deletes a reminder.
pub(crate) fn is_change(body: &Body) -> bool {
    stored_in(body).is_some()
}

#[derive(Default)]
pub(super) struct List {
    /// Oldest first.
    pub active: Vec<Schedule>,
    /// How many the log has created. A fork counts its original's too, since its history names their ids.
    pub created: u64,
    next_seq: u64,
}

impl List {
    /// Applies the events that are new since the last call.
    pub(super) fn catch_up(&mut self, agent: &Agent) {
        for event in agent.session.events_from(self.next_seq) {
            self.next_seq = event.seq + 1;
            let Some(stored) = stored_in(&event.body) else { continue };
            self.created += u64::from(stored.get("operation").is_some_and(|operation| operation == "create"));
            // A fork or an import leaves reminders with the original, or each would fire twice.
            if stored.get("session").is_none_or(|session| session != agent.id()) {
                continue;
            }
            match read(stored) {
                Ok(change) => self.apply(change),
                Err(cause) => agent.host().env.warnings.warn(format_args!(
                    "event {} of the session `{}` is about a reminder, and is ignored: {cause}",
                    event.seq,
                    agent.id(),
                )),
            }
        }
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Create { schedule } => self.active.push(schedule),
            Change::Update { schedule } => {
                if let Some(old) = self.active.iter_mut().find(|old| old.id == schedule.id) {
                    *old = schedule;
                }
            }
            Change::Delete { id } => self.active.retain(|schedule| schedule.id != id),
            Change::Dispatch { reminders } => self.active.retain_mut(|schedule| {
                match reminders.iter().find(|dispatched| dispatched.id == schedule.id) {
                    Some(Dispatched { next: Some(next), .. }) => schedule.scheduled_at = *next,
                    Some(Dispatched { next: None, .. }) => return false,
                    None => {}
                }
                true
            }),
        }
    }
}

fn read(stored: &Map<String, Value>) -> Result<Change, String> {
    if stored.get("version").is_none_or(|version| *version != VERSION) {
        return Err("another release of qdsh wrote it".to_owned());
    }
    serde_json::from_value(Value::Object(stored.clone())).map_err(|error| error.to_string())
}
