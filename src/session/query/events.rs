//! One session read whole: which events the model still sees, and how they relate.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::{io, iter};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Entry, EventFilter, corrupt, text};
use crate::base::{Code, Failure};
use crate::session::history::History;
use crate::session::{Body, Event, JsonlFile, Stored};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Surface {
    Current,
    Shadowed,
    LogOnly,
}

/// An event without its data.
#[derive(Serialize)]
pub(crate) struct Record {
    pub seq: u64,
    #[serde(rename = "type")]
    pub kind: String,
    pub time: u64,
    /// Whether it is a message that the model sees, one that was replaced, or no message.
    pub surface: Surface,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Trace {
    pub target: Record,
    /// The event that replaced it, the one that replaced that, and so on.
    pub replacement_chain: Vec<u64>,
    pub replaced_event_seqs: Vec<u64>,
    pub source_event_seqs: Vec<u64>,
    pub derived_event_seqs: Vec<u64>,
}

pub(crate) struct Events {
    pub all: Vec<Arc<Event>>,
    history: History,
    replaced_by: HashMap<u64, u64>,
    /// For each event that replaced others, those others in the order that the model saw them.
    replaced: HashMap<u64, Vec<u64>>,
}

impl Entry {
    /// A turn that a killed process left open is ended in the result, but not in the log.
    pub(crate) fn events(&self) -> Result<Events, Failure> {
        if let Some(session) = &self.memory {
            return Ok(Events::new(session.events.clone()));
        }
        let is_abandoned = !JsonlFile::is_in_use(self.path());
        let mut stored = Stored::read(self.path()).map_err(corrupt)?;
        if is_abandoned {
            stored.close_turn();
        }
        Ok(Events::new(stored.events))
    }

    /// The messages that were replaced. Most logs replace none, and those are not parsed.
    pub(super) fn shadowed(&self) -> io::Result<HashSet<u64>> {
        let events = match &self.memory {
            Some(session) => session.events.clone(),
            None => {
                let log = JsonlFile::read(self.path())?;
                if !log.contains(r#""replaces""#) {
                    return Ok(HashSet::new());
                }
                Stored::parse(self.path(), &log)?.events
            }
        };
        Ok(Events::new(events).replaced_by.into_keys().collect())
    }
}

impl Events {
    fn new(all: Vec<Arc<Event>>) -> Self {
        let (mut history, mut replaced) = (History::default(), HashMap::new());
        let shown = |history: &History| history.shown().into_iter().map(|entry| entry.seq);
        for event in &all {
            let before = event.replaces.map(|_| shown(&history));
            history.apply(event);
            if let Some(before) = before {
                let after: HashSet<_> = shown(&history).collect();
                replaced.insert(event.seq, before.filter(|seq| !after.contains(seq)).collect::<Vec<_>>());
            }
        }
        let replaced_by = replaced.iter().flat_map(|(by, seqs)| seqs.iter().map(|seq| (*seq, *by))).collect();
        Self { all, history, replaced_by, replaced }
    }

    /// The events whose messages the model sees, in that order.
    pub(crate) fn shown(&self) -> Vec<Arc<Event>> {
        self.history.shown().iter().map(|entry| self.all[entry.seq as usize].clone()).collect()
    }

    pub(crate) fn record(&self, event: &Event) -> Record {
        let surface = match event.body.message() {
            None => Surface::LogOnly,
            Some(_) if self.replaced_by.contains_key(&event.seq) => Surface::Shadowed,
            Some(_) => Surface::Current,
        };
        Record { seq: event.seq, kind: event.body.kind().to_owned(), time: event.time, surface }
    }

    /// The events that have text and pass `filters`, each with its text.
    pub(crate) fn texts(&self, filters: &[EventFilter]) -> Vec<(Record, String)> {
        let texts = self.all.iter().filter_map(|event| Some((self.record(event), Self::text(event)?)));
        texts.filter(|(record, text)| filters.iter().all(|filter| filter.allows(record, text))).collect()
    }

    pub(crate) fn text(event: &Event) -> Option<String> {
        text::of_event(event).map(|(_, text)| text)
    }

    /// The event in the shape that the log has.
    pub(crate) fn json(event: &Event) -> Value {
        serde_json::from_slice(&text::line_of(event)).unwrap_or_default()
    }

    pub(crate) fn get(&self, seq: u64) -> Result<&Arc<Event>, Failure> {
        self.all.get(seq as usize).ok_or_else(|| {
            let cause = format!("there is no event {seq}; the session has {}, from seq 0", self.all.len());
            Failure::new(Code::SessionQueryEventNotFound, cause)
        })
    }

    /// The event `seq` with up to `before` and `after` of its neighbours.
    pub(crate) fn window(&self, seq: u64, before: usize, after: usize) -> Result<&[Arc<Event>], Failure> {
        let at = self.get(seq)?.seq as usize;
        Ok(&self.all[at.saturating_sub(before)..=at.saturating_add(after).min(self.all.len() - 1)])
    }

    pub(crate) fn trace(&self, seq: u64) -> Result<Trace, Failure> {
        let target = self.get(seq)?;
        let next = |seq: &u64| self.replaced_by.get(seq).copied();
        let later = self.all[seq as usize + 1..].iter();
        Ok(Trace {
            target: self.record(target),
            replacement_chain: iter::successors(next(&seq), next).collect(),
            replaced_event_seqs: self.replaced.get(&seq).cloned().unwrap_or_default(),
            source_event_seqs: self.sources(target),
            derived_event_seqs: later
                .filter(|event| self.sources(event).contains(&seq))
                .map(|event| event.seq)
                .collect(),
        })
    }

    /// What an event was made from: the messages that it replaced, or the call that it is the result of.
    fn sources(&self, event: &Event) -> Vec<u64> {
        if let Some(replaced) = self.replaced.get(&event.seq) {
            return replaced.clone();
        }
        let Body::Result(result) = &event.body else { return Vec::new() };
        let id = result.message.tool_call_id.as_ref();
        let mut earlier = self.all[..event.seq as usize].iter().rev();
        let call = earlier.find(|event| matches!(&event.body, Body::Call(call) if Some(&call.call_id) == id));
        call.map(|call| call.seq).into_iter().collect()
    }
}
