//! Where top-level sessions are kept: a folder for each, with its log and those of its subagents.

use std::io;
use std::path::PathBuf;

use super::{JsonlFile, new_id};
use crate::base::{Home, Problem, os};

const MAX_ID_BYTES: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    pub id: String,
    path: PathBuf,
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
        os::check_name(id).map_err(|cause| Problem::new(cause).fix("give the session another id"))?;
        Ok(Self { id: id.to_owned(), path: home.sessions().join(id) })
    }

    pub(crate) fn find(home: &Home, id: &str) -> Result<Self, Problem> {
        Some(Self::named(home, id)?).filter(Self::exists).ok_or_else(|| {
            Problem::new(format!("there is no session `{id}`"))
                .fix("`qdsh session list` lists them, and `qdsh session import` adds those of dsh")
        })
    }

    pub(crate) fn exists(&self) -> bool {
        JsonlFile::exists(&self.log())
    }

    pub(crate) fn log(&self) -> PathBuf {
        self.path.join("session.jsonl")
    }

    pub(crate) fn children(&self) -> PathBuf {
        self.path.join("agents")
    }

    pub(super) fn title(&self) -> PathBuf {
        self.path.join("title")
    }

    /// Only its owner may open it, as with the log.
    pub(super) fn create(&self) -> io::Result<()> {
        os::create_private_folder(&self.path)
    }

    /// Deletes the session with its subagents' logs. It is refused while any process has the session open.
    pub(crate) fn remove(&self) -> Result<(), Problem> {
        let id = &self.id;
        // The lock is held to the end, so that nobody opens what is half gone.
        let removed = JsonlFile::lock(&self.log())
            .and_then(|lock| os::remove_locked(lock, || std::fs::remove_dir_all(&self.path)));
        removed.map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => Problem::new(format!("the session `{id}` is in use"))
                .fix("end the chat or close the page that has it open"),
            _ => Problem::new(format!("cannot remove the session `{id}`: {error}")),
        })
    }
}
