//! Model replies stored by request hash, so that `--reuse` need not send the same request again.
//!
//! Each run has a file in one folder, which needs nothing else and so can be copied to another machine. A reply depends
//! on its request alone, so it does not matter which clone sent that. After a header with the version, each line is
//! `["KEY",REPLY]`. The key is at a fixed offset, so indexing parses no reply.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::journal::Header;
use super::store::Folder;
use crate::base::{Home, os};
use crate::llm::{Fingerprint, Reply};
use crate::session::{JsonlFile, parse_versioned};

const VERSION: u32 = 1;
/// How long an imported file is kept without being used.
const LIFETIME: Duration = Duration::from_secs(30 * 86_400);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key([u8; 16]);

impl Key {
    /// Identical requests get separate keys, since a script may want independent samples. `occurrence` numbers
    /// identical `agent()` calls, and `repeat` numbers identical requests within one child.
    pub(super) fn new(request: &Fingerprint, occurrence: u32, repeat: u32) -> Self {
        let digest = Sha256::new().chain_update(request).chain_update(occurrence.to_le_bytes());
        Self(
            *digest
                .chain_update(repeat.to_le_bytes())
                .finalize()
                .first_chunk()
                .expect("a digest has 32 bytes"),
        )
    }

    fn of_line(line: &[u8]) -> Option<Self> {
        let mut key = [0; 16];
        hex::decode_to_slice(line.get(2..34)?, &mut key).ok().map(|()| Self(key))
    }

    pub(super) fn write(self, reply: &Reply, lines: &mut Vec<u8>) {
        serde_json::to_writer(&mut *lines, &(hex::encode(self.0), reply))
            .expect("a reply holds only JSON data");
        lines.push(b'\n');
    }
}

/// The file of a run. Names sort by age, and the seed keeps runs of the same id on different machines apart.
pub(super) fn file_of(home: &Home, Header { created_at, id, seed, .. }: &Header) -> PathBuf {
    home.replies().join(format!("{created_at}-{id}-{seed:x}.jsonl"))
}

struct Source {
    path: PathBuf,
    /// Its run is not in this home, as after CI has restored the folder from a cache.
    is_imported: bool,
}

struct Place {
    source: usize,
    offset: u64,
    length: usize,
}

/// An index of the replies of earlier runs, and this run's file. A reply is read from disk only when it is needed.
#[derive(Default)]
pub(super) struct ReplyCache {
    sources: Vec<Source>,
    places: HashMap<Key, Place>,
    /// A run copies what it reuses, so that older runs can be removed. It does not copy these replies, which came from
    /// imported files, or else CI's cache would grow by a whole run each time.
    imported: Mutex<HashSet<Key>>,
    own_path: PathBuf,
    own_file: Mutex<Option<JsonlFile>>,
}

impl ReplyCache {
    /// The index is empty without `--reuse`. A file that cannot be read is skipped, so its requests are sent again.
    pub(super) fn open(home: &Home, header: &Header) -> Self {
        let mut cache = Self { own_path: file_of(home, header), ..Self::default() };
        for source in if header.reuse { sources(home) } else { Vec::new() } {
            if let Err(error) = cache.index(source) {
                tracing::debug!(%error, "no replies to reuse");
            }
        }
        cache
    }

    fn index(&mut self, from: Source) -> io::Result<()> {
        let (mut reader, source) = (JsonlFile::reader(&from.path)?, self.sources.len());
        let path = from.path.clone();
        self.sources.push(from);
        let (mut line, mut offset) = (Vec::new(), 0);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            // The files of the first release have no header.
            if offset == 0 && line.starts_with(b"{") {
                let header = String::from_utf8_lossy(&line);
                parse_versioned::<IgnoredAny>(&path, 1, &header, VERSION, "the header of stored replies")?;
            }
            self.places
                .extend(Key::of_line(&line).map(|key| (key, Place { source, offset, length: line.len() })));
            offset += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    pub(super) fn get(&self, key: Key) -> Option<Reply> {
        let place = self.places.get(&key)?;
        let (source, mut line) = (&self.sources[place.source], vec![0; place.length]);
        let file = File::open(&source.path).ok()?;
        os::read_exact_at(&file, &mut line, place.offset).ok()?;
        let (_, reply) = serde_json::from_slice::<(&str, Reply)>(&line).ok()?;
        // The file's time is that of its last use. If it cannot be set, the file may expire, so the reply is copied.
        let touch = |file: &File| file.set_modified(SystemTime::now());
        if source.is_imported && os::with_write_access(&file, &source.path, touch).is_ok() {
            self.imported.lock().insert(key);
        }
        Some(reply)
    }

    /// Stores lines that [`Key::write`] made.
    pub(super) fn append(&self, lines: &[u8]) -> io::Result<()> {
        let imported = self.imported.lock();
        let is_new = |line: &&[u8]| Key::of_line(line).is_some_and(|key| !imported.contains(&key));
        let lines = lines.split_inclusive(|byte| *byte == b'\n').filter(is_new).collect::<Vec<_>>().concat();
        if lines.is_empty() {
            return Ok(());
        }
        let mut own_file = self.own_file.lock();
        let file = match &mut *own_file {
            Some(file) => file,
            unopened => unopened.insert(JsonlFile::open_or_create(&self.own_path)?),
        };
        if file.is_empty() {
            file.append(format!("{}\n", json!({ "type": "replies", "version": VERSION })).as_bytes())?;
        }
        file.append(&lines)
    }
}

/// Every file of replies, oldest first. Imported files that have expired are deleted.
fn sources(home: &Home) -> Vec<Source> {
    let runs = Folder::all(home);
    let local: HashSet<_> = runs.iter().filter_map(|run| Some(file_of(home, &run.header().ok()?))).collect();
    let paths = home.replies().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter_map(|path| Some((path.clone(), last_use(&path)?))).collect();
    files.sort_unstable();
    // Age counts up to the folder's last use, so that a job that runs rarely keeps what it used last time.
    let latest =
        files.iter().map(|(_, used)| *used).max().unwrap_or(SystemTime::UNIX_EPOCH).min(SystemTime::now());

    let mut sources: Vec<_> =
        runs.iter().map(|run| Source { path: run.old_replies(), is_imported: false }).collect();
    for (path, used) in files {
        let is_imported = !local.contains(&path);
        let has_expired = is_imported && latest.duration_since(used).is_ok_and(|age| age > LIFETIME);
        if !has_expired || fs::remove_file(&path).is_err() {
            sources.push(Source { path, is_imported });
        }
    }
    sources
}

/// `None` for anything but a file of replies.
fn last_use(path: &Path) -> Option<SystemTime> {
    let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
    metadata.modified().ok().filter(|_| path.extension().is_some_and(|extension| extension == "jsonl"))
}
