//! Where runs are kept: a folder for each, under `$DSH_HOME/qdsh/runs`.

use std::fs::File;
use std::io::{self, BufRead, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use super::journal::{Bookmark, Entries, Entry, Header, Line};
use crate::base::{Home, Problem, os};
use crate::session::JsonlFile;

const MAX_ID_BYTES: usize = 64;
const STOP: &str = "stop";
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    pub id: String,
    pub path: PathBuf,
}

impl Folder {
    /// For a run that is about to start. Without an `id`, it gets one.
    pub(crate) fn fresh(home: &Home, id: Option<&str>) -> Result<Self, Problem> {
        let folder =
            Self::named(home, &id.map_or_else(|| format!("run-{:08x}", fastrand::u32(..)), str::to_owned))?;
        if folder.exists() {
            let id = &folder.id;
            let fix = format!(
                "go on with `qdsh workflow resume {id}`, delete it with `qdsh workflow remove {id}`, or choose another id"
            );
            return Err(Problem::new(format!("there is already a run `{id}`")).fix(fix));
        }
        Ok(folder)
    }

    pub(crate) fn find(home: &Home, id: &str) -> Result<Self, Problem> {
        let folder = Self::named(home, id)?;
        if folder.exists() {
            return Ok(folder);
        }
        let problem = Problem::new(format!("there is no run `{id}`")).fix("`qdsh workflow runs` lists them");
        Err(problem.suggesting(id, Self::all(home).iter().map(|folder| folder.id.as_str())))
    }

    /// The id is used in folder and git branch names, so it must be valid in both.
    fn named(home: &Home, id: &str) -> Result<Self, Problem> {
        let is_plain = id.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        if !is_plain || !id.starts_with(char::is_alphanumeric) || id.len() > MAX_ID_BYTES {
            let fix = format!(
                "use up to {MAX_ID_BYTES} bytes of letters, digits, - and _, and start with a letter or digit"
            );
            return Err(Problem::new(format!("{id:?} cannot be the id of a run")).fix(fix));
        }
        os::check_name(id).map_err(|cause| Problem::new(cause).fix("give the run another id"))?;
        Ok(Self { id: id.to_owned(), path: home.runs().join(id) })
    }

    /// Every run's folder, unsorted.
    pub(crate) fn all(home: &Home) -> Vec<Self> {
        let entries = home.runs().read_dir().into_iter().flatten().flatten();
        let folders = entries.filter_map(|entry| Self::named(home, entry.file_name().to_str()?).ok());
        folders.filter(Self::exists).collect()
    }

    pub(crate) fn exists(&self) -> bool {
        JsonlFile::exists(&self.journal())
    }

    pub(crate) fn journal(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    /// Where release 0.1 kept the run's replies.
    pub(super) fn old_replies(&self) -> PathBuf {
        self.path.join("replies.jsonl")
    }

    /// Where a script that has no file of its own is saved.
    pub(super) fn script(&self) -> PathBuf {
        self.path.join("script.js")
    }

    pub(crate) fn agents(&self) -> PathBuf {
        self.path.join("agents")
    }

    pub(super) fn worktrees(&self) -> PathBuf {
        self.path.join("worktrees")
    }

    pub(super) fn undo_log(&self, call: &str) -> PathBuf {
        self.path.join("undo").join(format!("{call}.jsonl"))
    }

    /// Where a child's work goes that git cannot record.
    pub(super) fn unrecorded(&self, session: &str) -> PathBuf {
        self.path.join("unrecorded").join(session)
    }

    pub(crate) fn transcript(&self, session: &str) -> PathBuf {
        self.agents().join(format!("{session}.jsonl"))
    }

    /// Reads no more than the first line.
    pub(crate) fn header(&self) -> io::Result<Header> {
        self.read().map(|(header, _)| header)
    }

    /// The journal as it stands, whether or not the run is live.
    pub(crate) fn read(&self) -> io::Result<(Header, Entries<impl BufRead + use<>>)> {
        Entries::new(&self.journal(), JsonlFile::reader(&self.journal())?)
    }

    /// Applies the entries that follow `bookmark`, and moves it past them.
    pub(super) fn read_on(
        &self,
        bookmark: &mut Bookmark,
        mut apply: impl FnMut(Entry, &Line),
    ) -> io::Result<()> {
        let mut reader = JsonlFile::reader(&self.journal())?;
        reader.seek(SeekFrom::Start(bookmark.offset))?;
        let mut entries = Entries::after(*bookmark, &self.journal(), reader);
        while let Some((entry, line)) = entries.next().transpose()? {
            apply(entry, &line);
            *bookmark = entries.bookmark();
        }
        Ok(())
    }

    /// Creates a stop file, which the process that owns the run keeps checking for.
    pub(crate) fn ask_to_stop(&self) -> io::Result<()> {
        if self.is_live() { File::create(self.path.join(STOP)).map(drop) } else { Ok(()) }
    }

    /// Consumes a pending stop request, and returns whether there was one.
    pub(super) fn take_stop(&self) -> bool {
        std::fs::remove_file(self.path.join(STOP)).is_ok()
    }

    /// Resolves once someone asks the run to stop.
    pub(super) async fn stop_requested(&self) {
        while !self.take_stop() {
            tokio::time::sleep(STOP_POLL_INTERVAL).await;
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        JsonlFile::is_in_use(&self.journal())
    }
}
