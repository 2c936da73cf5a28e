//! A session is a list of events. What a model sees is derived from them, and the log on disk holds them.

mod event;
mod fork;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod headers;
mod history;
pub(crate) mod import;
mod lines;
mod listing;
mod log;
mod pool;
pub(crate) mod query;
mod read;
mod repair;
mod search;
mod store;
mod version;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use event::{
    AssistantEvent, Body, Event, RequestHeader, SeenFiles, Span, Step, ToolCallEvent, ToolFault,
    ToolResultEvent, ToolView, Turn, TurnEnd, TurnEnded, now_ms,
};
use history::History;
pub(crate) use history::{HistoryEntry, KEPT_SEQS};
pub(crate) use lines::JsonlFile;
pub(crate) use listing::Listing;
pub(crate) use log::Log;
use parking_lot::Mutex;
pub(crate) use pool::Pool;
pub(crate) use read::Stored;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use store::Folder;
pub(crate) use version::{damaged, parse_versioned};

use crate::llm::{Message, Route};
use crate::sandbox::Permissions;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    pub id: String,
    pub created_at: u64,
    #[serde(with = "crate::base::json_path")]
    pub cwd: PathBuf,
    pub agent_preset: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent_session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<String>,
    pub delegation_depth: u32,
    /// As they were at first. Events record the changes.
    pub permissions: Permissions,
    pub route: Route,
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

    /// Opens a stored session as its only writer, and ends any turn that a killed process left open.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let (file, text) = JsonlFile::open(path)?;
        let Stored { header, events } = Stored::parse(path, &text)?;
        let session = Self::new(header, Log::reopened(path.to_owned(), file, events.len()));
        session.adopt(&events);
        repair::closing(&events).into_iter().for_each(|body| drop(session.append(body, None)));
        Ok(session)
    }

    fn adopt(&self, events: &[Arc<Event>]) {
        let mut state = self.state.lock();
        events.iter().for_each(|event| state.history.apply(event));
        state.events = events.to_vec();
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

    /// Writes new events to the log, without `fsync`. They survive a crash of this process.
    pub(crate) fn flush(&self) -> io::Result<()> {
        let State { events, log, .. } = &mut *self.state.lock();
        log.write(&self.header, events)
    }

    /// Like [`flush`](Self::flush), then syncs the file so that the events survive a power cut.
    pub(crate) fn sync(&self) -> io::Result<()> {
        self.flush()?;
        self.state.lock().log.sync()
    }

    /// A blocking closure that syncs the events flushed so far. `None` if nothing is stored.
    pub(crate) fn syncer(&self) -> Option<impl FnOnce() -> io::Result<()> + Send + use<>> {
        self.state.lock().log.syncer()
    }

    /// The events that give each open call of a broken turn its result, and end the step.
    pub(crate) fn step_closing(&self) -> Vec<Body> {
        let mut closing = repair::closing(&self.state.lock().events);
        closing.retain(|body| !matches!(body, Body::TurnEnd(_)));
        closing
    }

    /// Flushes the log and gives up its lock, so that it can be opened again. Later events are not stored.
    pub(crate) fn close(&self) -> io::Result<()> {
        self.flush()?;
        self.state.lock().log = Log::nowhere();
        Ok(())
    }

    /// The log's file, if it is stored. The file exists from the first flush.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        self.state.lock().log.path.clone()
    }

    /// The number of the latest turn, or 0 before the first.
    pub(crate) fn turn(&self) -> u32 {
        let latest = self.latest(|body| match body {
            Body::TurnStart(Turn { turn }) => Some(*turn),
            _ => None,
        });
        latest.unwrap_or(0)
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

    /// Like [`messages`](Self::messages), with the `seq` of each.
    pub(crate) fn shown(&self) -> Vec<HistoryEntry> {
        self.state.lock().history.shown()
    }

    /// The size of the next request: the provider's newest count, and an estimate of what has changed since.
    pub(crate) fn tokens(&self) -> u64 {
        self.state.lock().history.tokens()
    }

    pub(crate) fn event(&self, seq: u64) -> Option<Arc<Event>> {
        self.state.lock().events.get(seq as usize).cloned()
    }

    /// The context messages of one source kind that the model still sees.
    pub(crate) fn context_from(&self, kind: &str) -> Vec<Arc<Message>> {
        self.state.lock().history.context_from(kind)
    }

    /// The data of the latest [`Body::Other`] event of this kind.
    pub(crate) fn latest_data(&self, kind: &str) -> Option<Value> {
        self.state.lock().history.latest_data(kind)
    }

    /// Searches the events from newest to oldest, and returns the first `Some` that `pick` gives.
    pub(crate) fn latest<T>(&self, mut pick: impl FnMut(&Body) -> Option<T>) -> Option<T> {
        self.state.lock().events.iter().rev().find_map(|event| pick(&event.body))
    }
}
