//! Reads a session log. Damage is reported with its line number, and never repaired by guessing.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::log::{Line, VERSION};
use super::{Body, Event, Header, JsonlFile, damaged, parse_versioned, pool, repair};

/// A session as read from its log.
pub(crate) struct Stored {
    pub header: Header,
    pub events: Vec<Arc<Event>>,
}

pub(super) fn header(path: &Path, line: &str) -> io::Result<Header> {
    parse_versioned(path, 1, line, VERSION, "the header of a session")
}

/// Reads the lines of one log, in order.
pub(super) struct Events<'a> {
    path: &'a Path,
    next_seq: u64,
    pooled: HashMap<String, Value>,
}

impl<'a> Events<'a> {
    pub(super) fn of(path: &'a Path) -> Self {
        Self { path, next_seq: 0, pooled: HashMap::new() }
    }

    pub(super) fn read(&mut self, number: usize, line: &str) -> io::Result<Event> {
        let advice = "to keep what came before, copy the file and cut it off above this line";
        self.parse(line).map_err(|cause| {
            damaged(self.path, number, format_args!("the log is damaged: {cause}; {advice}"))
        })
    }

    fn parse(&mut self, line: &str) -> Result<Event, Box<dyn std::error::Error>> {
        let Line::<String, serde_json::Map<String, Value>> { kind, seq, time, mut data, replaces, shared } =
            serde_json::from_str(line)?;
        if seq != self.next_seq {
            return Err(format!("event {seq} stands where {} belongs", self.next_seq).into());
        }
        self.next_seq += 1;
        for (member, name) in shared {
            if !self.pooled.contains_key(&name) {
                self.pooled.insert(name.clone(), pool::read(self.path, &name)?);
            }
            data.insert(member, self.pooled[&name].clone());
        }
        Ok(Event { seq, time, body: Body::read(&kind, data.into())?, replaces })
    }
}

impl Stored {
    /// Works even while another process is writing the log.
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        Self::parse(path, &JsonlFile::read(path)?)
    }

    /// Adds the events that end a turn that is still open. The log stays as it is.
    pub(crate) fn close_turn(&mut self) {
        let time = self.events.last().map_or(0, |event| event.time);
        for body in repair::closing(&self.events) {
            self.events.push(Arc::new(Event { seq: self.events.len() as u64, time, body, replaces: None }));
        }
    }

    pub(super) fn parse(path: &Path, text: &str) -> io::Result<Self> {
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let (header, mut events) =
            (header(path, lines.next().map_or("", |(_, line)| line))?, Events::of(path));
        let events = lines.map(|(number, line)| events.read(number, line).map(Arc::new));
        Ok(Self { header, events: events.collect::<io::Result<_>>()? })
    }
}
