//! Decides where the copy of a session goes, by comparing it with earlier copies, and writes it.
//!
//! Copies are compared by their messages and not by their files, since dsh renumbers a log when it moves it to a newer
//! version. A copy ends with the event `session/imported`, so any event after that was added here.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Outcome;
use super::convert::Converted;
use super::original::{MAX_BYTES, too_large};
use crate::base::os;
use crate::session::lines::with_path;
use crate::session::log::{FirstLine, VERSION, encode};
use crate::session::{Body, Event, Header, JsonlFile, Stored};

const IMPORTED: &str = "session/imported";
/// It leaves room for the number of a second copy.
const MAX_ID_BYTES: usize = 100;

/// The `data` of the event that ends a copy.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Imported {
    session_id: String,
    path: String,
    version: u32,
    title: Option<String>,
}

/// dsh takes any text as an id. One that cannot name a file on every system is rewritten, and gets its hash.
pub(super) fn local_id(id: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
    let is_usable = id.chars().all(is_plain) && id.starts_with(char::is_alphanumeric);
    if is_usable && id.len() <= MAX_ID_BYTES && os::check_name(id).is_ok() {
        return id.to_owned();
    }
    let words = id.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let start: String = words.flat_map(|word| word.chars().chain(['-'])).take(MAX_ID_BYTES / 2).collect();
    start + &hex::encode(&Sha256::digest(id)[..6])
}

pub(super) struct Target {
    pub id: String,
    pub outcome: Outcome,
    /// The earlier copy, if that has gone its own way.
    pub forked_from: Option<String>,
    /// The title that the original had when it was last imported.
    pub earlier_title: Option<String>,
    log: PathBuf,
    /// Keeps others from continuing the copy that is about to be replaced.
    lock: Option<File>,
}

enum Earlier {
    /// Another session that has the same id.
    Unrelated,
    Complete,
    /// It can be replaced without loss. It has the title that was imported with it.
    Behind(Option<String>),
    Diverged,
}

impl Target {
    /// Tries the session's id, then that with `-2` and so on. `log_of` gives the path of the log that an id has.
    pub(super) fn choose(
        session: &Converted<'_>,
        log_of: impl Fn(&str) -> io::Result<PathBuf>,
    ) -> io::Result<Self> {
        let (first, mut forked_from, mut number) = (local_id(&session.original.header.id), None, 0);
        loop {
            number += 1;
            let id = if number == 1 { first.clone() } else { format!("{first}-{number}") };
            let log = log_of(&id)?;
            let (mut lock, mut earlier_title) = (None, None);
            let outcome = if JsonlFile::exists(&log) {
                let mut earlier = compare(session, &log)?;
                if let Earlier::Behind(_) = earlier {
                    lock = Some(JsonlFile::lock(&log).map_err(|error| in_use(error, &id))?);
                    // It may have been continued before the lock was taken.
                    earlier = compare(session, &log)?;
                }
                match earlier {
                    Earlier::Unrelated => continue,
                    Earlier::Diverged => {
                        forked_from = Some(id);
                        continue;
                    }
                    Earlier::Complete => Outcome::Unchanged,
                    Earlier::Behind(title) => {
                        earlier_title = title;
                        Outcome::Updated
                    }
                }
            } else if forked_from.is_some() {
                Outcome::Forked
            } else {
                Outcome::Imported
            };
            return Ok(Self { id, outcome, forked_from, earlier_title, log, lock });
        }
    }

    /// Writes the whole log or nothing. `more` goes after the session's own events.
    pub(super) fn write(
        self,
        header: &Header,
        session: &Converted<'_>,
        more: impl Iterator<Item = Body>,
    ) -> io::Result<()> {
        let (bytes, log) = (encoded(header, session, more)?, &self.log);
        let folder = log.parent().unwrap_or(log);
        let write = || {
            os::create_private_folder(folder)?;
            let mut draft = os::private_draft(folder, ".import")?;
            draft.write_all(&bytes)?;
            // Lists are ordered by the time of the file.
            let time =
                UNIX_EPOCH.checked_add(Duration::from_millis(session.updated_at)).unwrap_or(UNIX_EPOCH);
            os::with_write_access(draft.as_file(), draft.path(), |file| {
                file.set_modified(time).and_then(|()| file.sync_all())
            })?;
            os::persist(draft, log)
        };
        os::remove_locked(self.lock, write).map_err(with_path(log, "write"))
    }
}

fn in_use(error: io::Error, id: &str) -> io::Error {
    match error.kind() {
        io::ErrorKind::WouldBlock => io::Error::other(format!(
            "it has grown, but its copy `{id}` is in use; close that and import again"
        )),
        _ => error,
    }
}

fn compare(session: &Converted<'_>, log: &Path) -> io::Result<Earlier> {
    let (Stored { header, events }, theirs) = (Stored::read(log)?, &session.original.header);
    let Some(end) = events.iter().rposition(|event| event.body.kind() == IMPORTED) else {
        return Ok(Earlier::Unrelated);
    };
    let imported = Imported::deserialize(json!(events[end].body)).ok();
    let Some(imported) =
        imported.filter(|it| it.session_id == theirs.id && header.created_at == theirs.created_at)
    else {
        return Ok(Earlier::Unrelated);
    };
    let (old, new, is_continued) = (said(&events[..end]), said(&session.events), end + 1 < events.len());
    let has_grown = new.starts_with(&old) && (new.len() > old.len() || session.updated_at > events[end].time);
    Ok(if has_grown && !is_continued {
        Earlier::Behind(imported.title)
    } else if old.starts_with(&new) {
        Earlier::Complete
    } else {
        Earlier::Diverged
    })
}

/// What tells one conversation from another. Results are left out, since the import makes up those of open calls, and
/// so is the text of input, which has notes on its attachments.
fn said(events: &[Arc<Event>]) -> Vec<(&str, String)> {
    let messages = events.iter().filter_map(|event| match &event.body {
        Body::User(message) => Some((message.id.as_str(), String::new())),
        Body::Assistant(reply) => Some((reply.message.id.as_str(), reply.message.text())),
        _ => None,
    });
    messages.collect()
}

pub(super) fn encoded(
    header: &Header,
    session: &Converted<'_>,
    more: impl Iterator<Item = Body>,
) -> io::Result<Vec<u8>> {
    let imported = Imported {
        session_id: session.original.header.id.clone(),
        path: session.original.path.display().to_string(),
        version: session.original.header.version,
        title: session.choices.title.clone(),
    };
    let more = (session.events.len() as u64..).zip(more.chain([Body::other(IMPORTED, json!(imported))]));
    let more =
        more.map(|(seq, body)| Arc::new(Event { seq, time: session.updated_at, body, replaces: None }));
    let mut bytes = serde_json::to_vec(&FirstLine { version: VERSION, header })?;
    bytes.push(b'\n');
    for event in session.events.iter().cloned().chain(more) {
        encode(&mut bytes, &event, None)?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(too_large());
        }
    }
    Ok(bytes)
}
