//! Where top-level sessions are kept: a folder for each, with its log and those of its subagents.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use serde::Serialize;

use super::read::{self, Events};
use super::{Body, Header, JsonlFile, Log, Session, Stored, new_id, now_ms};
use crate::base::blocking::off_thread;
use crate::base::{Home, Problem, decode};

const MAX_ID_BYTES: usize = 128;
const TITLE_CHARS: usize = 80;

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    pub id: String,
    path: PathBuf,
}

/// A session as a list shows it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Listing {
    pub id: String,
    /// The start of the first user message.
    pub title: String,
    pub cwd: String,
    pub preset: String,
    pub created_at: u64,
    pub updated_at: u64,
}

impl Folder {
    pub(crate) fn fresh(home: &Home) -> Self {
        let id = new_id();
        Self { path: home.sessions().join(&id), id }
    }

    /// The folder that a session of this id has, or would have.
    pub(crate) fn named(home: &Home, id: &str) -> Result<Self, Problem> {
        let is_plain = id.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c));
        if !is_plain || !id.starts_with(char::is_alphanumeric) || id.len() > MAX_ID_BYTES {
            let fix = format!(
                "use up to {MAX_ID_BYTES} bytes of letters, digits and - _ . :, and start with a letter or digit"
            );
            return Err(Problem::new(format!("{id:?} cannot be the id of a session")).fix(fix));
        }
        Ok(Self { id: id.to_owned(), path: home.sessions().join(id) })
    }

    pub(crate) fn find(home: &Home, id: &str) -> Result<Self, Problem> {
        Some(Self::named(home, id)?).filter(|folder| folder.log().exists()).ok_or_else(|| {
            Problem::new(format!("there is no session `{id}`"))
                .fix("`qdsh session list` lists them; those of dsh are not among them")
        })
    }

    pub(crate) fn log(&self) -> PathBuf {
        self.path.join("session.jsonl")
    }

    pub(crate) fn children(&self) -> PathBuf {
        self.path.join("agents")
    }

    /// Every session, newest first, and an error for each one that cannot be read.
    pub(crate) fn list(home: &Home) -> (Vec<Listing>, Vec<io::Error>) {
        let (mut listings, mut faults) = (Vec::new(), Vec::new());
        let entries = home.sessions().read_dir().into_iter().flatten().flatten();
        for folder in entries.filter_map(|entry| Self::named(home, entry.file_name().to_str()?).ok()) {
            match folder.read_listing() {
                Ok(listing) => listings.push(listing),
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                Err(error) => {
                    faults.push(io::Error::new(error.kind(), format!("the session `{}`: {error}", folder.id)))
                }
            }
        }
        listings.sort_by_key(|listing| std::cmp::Reverse(listing.updated_at));
        (listings, faults)
    }

    pub(crate) async fn listing(&self) -> io::Result<Listing> {
        let folder = self.clone();
        off_thread(move || folder.read_listing()).await
    }

    /// Reads the log only as far as the first user message.
    fn read_listing(&self) -> io::Result<Listing> {
        let path = self.log();
        let mut file = JsonlFile::reader(&path)?;
        let updated_at =
            file.get_ref().metadata()?.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()
                as u64;
        let mut next_line = || {
            let mut line = Vec::new();
            file.read_until(b'\n', &mut line)?;
            if line.ends_with(b"\n") { decode(&line).map(Some) } else { Ok(None) }
        };
        let Header { cwd, agent_preset: preset, created_at, .. } =
            read::header(&path, &next_line()?.unwrap_or_default())?;
        let (mut events, mut title) = (Events::of(&path), String::new());
        for number in 2.. {
            let Some(line) = next_line()? else { break };
            if !line.trim().is_empty()
                && let Body::User(message) = events.read(number, &line)?.body
                && message.source.is_user()
            {
                title = message
                    .text()
                    .trim()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .chars()
                    .take(TITLE_CHARS)
                    .collect();
                break;
            }
        }
        Ok(Listing {
            id: self.id.clone(),
            title,
            cwd: cwd.display().to_string(),
            preset,
            created_at,
            updated_at,
        })
    }

    /// Copies the finished turns into a new session. This works even while the session is in use.
    pub(crate) fn fork(&self, home: &Home) -> io::Result<Self> {
        let (Stored { header, events }, fork) = (Stored::read(&self.log())?, Self::fresh(home));
        let header = Header {
            id: fork.id.clone(),
            created_at: now_ms(),
            forked_from: Some(self.id.clone()),
            ..header
        };
        let session = Session::new(header, Log::new(fork.log(), None));
        session.seed(&events);
        session.sync().map(|()| fork)
    }
}
