//! Lists, searches and traces live and stored sessions. It keeps no index, and writes nothing.

mod events;
mod filter;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod lineage;
mod search;
mod text;
mod words;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use events::{Events, Record, Surface};
pub(crate) use filter::{Availability, EventFilter, Range, SessionFilter};
use parking_lot::Mutex;
pub(crate) use search::{Hit, Page, Search};
use tokio_util::sync::CancellationToken;
pub(crate) use words::Words;

use super::lines::with_path;
use super::{Folder, Header, JsonlFile, Stored, listing, read};
use crate::base::blocking::map_on_cores;
use crate::base::{Code, Environment, Failure, decode};

/// The sessions that one query sees. Its methods block.
pub(crate) struct Corpus {
    env: Arc<Environment>,
    /// The sessions of this process's agents, which may be ahead of their logs.
    live: HashMap<String, Arc<Stored>>,
    /// The ids of sessions that count as live, though they have no agent.
    held: Vec<String>,
    /// Once it is cancelled, results are incomplete and must be dropped.
    cancel: CancellationToken,
    has_gaps: AtomicBool,
}

/// A session of the corpus. At least one of `log` and `memory` is set.
#[derive(Clone)]
pub(crate) struct Entry {
    pub header: Header,
    pub is_live: bool,
    log: Option<PathBuf>,
    memory: Option<Arc<Stored>>,
}

/// A log, read as far as its first event.
type Reader = BufReader<File>;

fn corrupt(error: io::Error) -> Failure {
    Failure::new(Code::SessionQueryCorruptSession, error.to_string())
}

impl Entry {
    pub(crate) fn id(&self) -> &str {
        &self.header.id
    }

    pub(crate) fn is_persisted(&self) -> bool {
        self.log.is_some()
    }

    /// The agent that started it, or the session that it is a fork of.
    pub(crate) fn parent(&self) -> Option<&str> {
        self.header.parent_session.as_deref().or(self.header.forked_from.as_deref())
    }

    fn path(&self) -> &Path {
        self.log.as_deref().unwrap_or(Path::new(""))
    }
}

impl Corpus {
    pub(crate) fn new(
        env: Arc<Environment>,
        live: impl Iterator<Item = Stored>,
        held: Vec<String>,
        cancel: CancellationToken,
    ) -> Self {
        let live = live.map(|session| (session.header.id.clone(), Arc::new(session))).collect();
        Self { env, live, held, cancel, has_gaps: AtomicBool::new(false) }
    }

    /// Whether a log could not be read in full so far. Each such log is named in a warning.
    pub(crate) fn has_gaps(&self) -> bool {
        self.has_gaps.load(Ordering::Relaxed)
    }

    /// Newest first.
    pub(crate) fn list(&self, filters: &[SessionFilter]) -> Vec<Entry> {
        let mut entries = self.visit(filters, |entry, _| Ok(Some(entry)));
        entries.sort_by(|a, b| (b.header.created_at, a.id()).cmp(&(a.header.created_at, b.id())));
        entries
    }

    pub(crate) fn find(&self, id: &str) -> Result<Entry, Failure> {
        let log = Folder::find_log(&self.env.home, id);
        if let Some(session) = self.live.get(id) {
            return Ok(Self::live_entry(session, log));
        }
        let opened = log.map(|log| self.open(id, log)).transpose().map_err(corrupt)?.flatten();
        opened.map(|(entry, _)| entry).ok_or_else(|| not_found(id))
    }

    /// The title that `qdsh session list` shows. It is empty if there is none, or it cannot be read.
    pub(crate) fn title(&self, entry: &Entry) -> String {
        let folder = Folder::named(&self.env.home, entry.id()).ok();
        let title = match (folder.and_then(|folder| folder.given_title().transpose()), &entry.memory) {
            (Some(given), _) => given,
            (None, Some(session)) => {
                listing::automatic_title(session.events.iter().map(|event| Ok(event.body.clone())))
            }
            (None, None) => listing::title_in(entry.path()),
        };
        title.map_err(|error| self.env.warnings.warn(error)).unwrap_or_default()
    }

    fn live_entry(session: &Arc<Stored>, log: Option<PathBuf>) -> Entry {
        Entry { header: session.header.clone(), is_live: true, log, memory: Some(session.clone()) }
    }

    /// `None` if another process has yet to write the header.
    fn open(&self, id: &str, log: PathBuf) -> io::Result<Option<(Entry, Reader)>> {
        let (mut reader, mut line) = (JsonlFile::reader(&log)?, Vec::new());
        reader.read_until(b'\n', &mut line).map_err(with_path(&log, "read"))?;
        if !line.ends_with(b"\n") {
            return Ok(None);
        }
        let header = read::header(&log, &decode(&line).map_err(with_path(&log, "read"))?)?;
        // A folder that was copied by hand is found by its new name.
        let header = Header { id: id.to_owned(), ..header };
        let is_live = self.held.contains(&header.id);
        Ok(Some((Entry { header, is_live, log: Some(log), memory: None }, reader)))
    }

    /// Calls `read`, on all cores, for each session that passes `filters`. A live session comes without a reader.
    fn visit<T: Send>(
        &self,
        filters: &[SessionFilter],
        read: impl Fn(Entry, Option<Reader>) -> io::Result<Option<T>> + Sync,
    ) -> Vec<T> {
        let read_if_wanted = |entry: Entry, reader| {
            if filters.iter().all(|filter| filter.allows(&entry)) { read(entry, reader) } else { Ok(None) }
        };
        let live_logs = Mutex::new(HashMap::new());
        let read_log = |(id, log): (String, PathBuf)| {
            if self.cancel.is_cancelled() || !filters.iter().all(|filter| filter.allows_id(&id)) {
                return None;
            }
            if self.live.contains_key(&id) {
                live_logs.lock().insert(id, log);
                return None;
            }
            let (entry, reader) = self.or_warn(self.open(&id, log))?;
            self.or_warn(read_if_wanted(entry, Some(reader)))
        };
        let stored = map_on_cores(&Folder::all(&self.env.home), |folder| {
            folder.logs().filter_map(read_log).collect::<Vec<_>>()
        });
        let mut live_logs = live_logs.into_inner();
        let live = self.live.iter().filter_map(|(id, session)| {
            let log = live_logs.remove(id).filter(|log| JsonlFile::exists(log));
            self.or_warn(read_if_wanted(Self::live_entry(session, log), None))
        });
        stored.into_iter().flatten().chain(live).collect()
    }

    /// One bad log must not cost the results of all the others. One that is gone is no fault.
    fn or_warn<T>(&self, result: io::Result<Option<T>>) -> Option<T> {
        result.unwrap_or_else(|error| {
            if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
                self.warn(&error);
            }
            None
        })
    }

    fn warn(&self, error: &io::Error) {
        self.has_gaps.store(true, Ordering::Relaxed);
        self.env.warnings.warn(error);
    }
}

fn not_found(id: &str) -> Failure {
    Failure::new(Code::SessionQuerySessionNotFound, format!("there is no session {id:?}"))
}
