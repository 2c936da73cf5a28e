//! A session is a list of events. What a model sees is derived from them, and the log on disk holds them.

mod event;
mod history;
mod lines;
mod log;
mod pool;

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub(crate) use event::{
    Answered, Body, Called, Event, RequestHeader, Responded, Span, Step, ToolFault, Turn, TurnEnd, TurnEnded,
    now_ms,
};
use history::History;
pub(crate) use lines::Lines;
pub(crate) use log::Log;
pub(crate) use pool::Pool;

use crate::llm::Message;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    pub id: String,
    pub created_at: u64,
    pub cwd: String,
    pub agent_preset: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent_session: Option<String>,
    pub delegation_depth: u32,
}

pub(crate) fn new_id() -> String {
    format!("session-{}", uuid::Uuid::new_v4())
}

pub(crate) struct Session {
    pub header: Header,
    state: Mutex<State>,
}

struct State {
    events: Vec<Arc<Event>>,
    history: History,
    log: Log,
}

impl Session {
    pub(crate) fn new(header: Header, log: Log) -> Self {
        Self { header, state: Mutex::new(State { events: Vec::new(), history: History::default(), log }) }
    }

    /// Adds an event. With `replaces`, its message takes the place of that span of the history.
    /// It reaches the disk at the next [`flush`](Self::flush).
    pub(crate) fn append(&self, body: Body, replaces: Option<Span>) -> Arc<Event> {
        let mut state = self.state.lock();
        let event = Arc::new(Event { seq: state.events.len() as u64, time: now_ms(), body, replaces });
        state.history.apply(&event);
        state.events.push(event.clone());
        event
    }

    /// Hands the events so far to the operating system, where they outlive this process.
    pub(crate) fn flush(&self) -> io::Result<()> {
        let State { events, log, .. } = &mut *self.state.lock();
        log.write(&self.header, events)
    }

    /// Like [`flush`](Self::flush), and they outlive a power cut too.
    pub(crate) fn sync(&self) -> io::Result<()> {
        self.flush()?;
        self.state.lock().log.sync()
    }

    /// The `seq` that the next event will have.
    pub(crate) fn next_seq(&self) -> u64 {
        self.state.lock().events.len() as u64
    }

    pub(crate) fn events_from(&self, seq: u64) -> Vec<Arc<Event>> {
        self.state.lock().events.get(seq as usize..).unwrap_or_default().to_vec()
    }

    /// What the model sees.
    pub(crate) fn messages(&self) -> Vec<Arc<Message>> {
        self.state.lock().history.messages()
    }

    /// The context messages of one source kind that the model still sees.
    pub(crate) fn context_from(&self, kind: &str) -> Vec<Arc<Message>> {
        self.state.lock().history.context_from(kind)
    }

    /// What `pick` makes of the newest event that it takes.
    pub(crate) fn latest<T>(&self, mut pick: impl FnMut(&Body) -> Option<T>) -> Option<T> {
        self.state.lock().events.iter().rev().find_map(|event| pick(&event.body))
    }
}
