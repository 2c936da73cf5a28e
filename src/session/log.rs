//! The log on disk: a header line, then one JSON line for each event. It is only ever appended to.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::lines::with_path;
use super::pool::Shared;
use super::{Body, Event, Header, JsonlFile, Pool, Span};
use crate::base::os;

pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(tag = "type", rename = "session")]
pub(super) struct FirstLine<H> {
    pub version: u32,
    #[serde(flatten)]
    pub header: H,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Line<K, D> {
    #[serde(rename = "type")]
    pub kind: K,
    pub seq: u64,
    pub time: u64,
    pub data: D,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Span>,
    /// Maps each field of `data` that is stored in the [`Pool`] to its name there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub shared: BTreeMap<String, String>,
}

pub(crate) struct Log {
    pub(super) path: Option<PathBuf>,
    pool: Option<Arc<Pool>>,
    /// Created at the first write, so a session in which nothing happened leaves no file.
    file: Option<JsonlFile>,
    events_written: usize,
}

impl Log {
    pub(crate) fn new(path: PathBuf, pool: Option<Arc<Pool>>) -> Self {
        Self { path: Some(path), pool, file: None, events_written: 0 }
    }

    /// A log that writes nothing to disk.
    pub(crate) fn nowhere() -> Self {
        Self { path: None, pool: None, file: None, events_written: 0 }
    }

    /// Continues a log that already holds `events` events.
    pub(super) fn reopened(path: PathBuf, file: JsonlFile, events: usize) -> Self {
        Self { path: Some(path), pool: None, file: Some(file), events_written: events }
    }

    /// Writes those of `events` that are new since the last call.
    pub(super) fn write(&mut self, header: &Header, events: &[Arc<Event>]) -> io::Result<()> {
        let fresh = &events[self.events_written..];
        let Some(path) = self.path.as_ref().filter(|_| !fresh.is_empty()) else { return Ok(()) };
        let mut lines = Vec::with_capacity(4096);
        if self.file.as_ref().is_none_or(JsonlFile::is_empty) {
            serde_json::to_writer(&mut lines, &FirstLine { version: VERSION, header })?;
            lines.push(b'\n');
        }
        for event in fresh {
            let shared = self.pool.as_ref().map(|pool| pool.share(&event.body)).transpose()?.flatten();
            encode(&mut lines, event, shared)?;
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(JsonlFile::create(path)?),
        };
        file.append(&lines)?;
        self.events_written = events.len();
        Ok(())
    }

    /// A blocking closure that syncs what has been written. It opens the file anew, so that it does not keep the
    /// writer's lock from a process that wants to continue the session.
    pub(super) fn syncer(&self) -> Option<impl FnOnce() -> io::Result<()> + Send + use<>> {
        let path = self.path.clone().filter(|_| self.file.is_some())?;
        let sync = |path: &Path| os::with_write_access(&File::open(path)?, path, File::sync_data);
        Some(move || sync(&path).map_err(with_path(&path, "write")))
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.file.iter().try_for_each(|file| file.syncer()())
    }
}

pub(super) fn encode(out: &mut Vec<u8>, event: &Event, shared: Option<Shared>) -> io::Result<()> {
    fn line<D>(event: &Event, data: D, shared: Option<Shared>) -> Line<&str, D> {
        let shared = shared.map(|Shared { member, name }| (member.to_owned(), name)).into_iter().collect();
        Line {
            kind: event.body.kind(),
            seq: event.seq,
            time: event.time,
            data,
            replaces: event.replaces,
            shared,
        }
    }
    match (&event.body, &shared) {
        (body, None) => serde_json::to_writer(&mut *out, &line(event, body, None)),
        (Body::User(message), Some(_)) => {
            let rest = json!({ "id": message.id, "role": message.role, "source": message.source });
            serde_json::to_writer(&mut *out, &line(event, rest, shared))
        }
        (_, Some(_)) => serde_json::to_writer(&mut *out, &line(event, json!({}), shared)),
    }?;
    out.push(b'\n');
    Ok(())
}
