//! Finds the logs of top-level sessions and of their subagents, and reads their headers alone.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use super::{Folder, Header, JsonlFile, read};
use crate::base::{Home, decode};

impl Folder {
    pub(super) fn all(home: &Home) -> Vec<Self> {
        let entries = home.sessions().read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| Self::named(home, entry.file_name().to_str()?).ok()).collect()
    }

    /// The log of the session or the subagent that has this id.
    pub(crate) fn find_log(home: &Home, id: &str) -> Option<PathBuf> {
        let own = Self::named(home, id).ok()?.log();
        if JsonlFile::exists(&own) {
            return Some(own);
        }
        let name = format!("{id}.jsonl");
        Self::all(home)
            .iter()
            .map(|folder| folder.children().join(&name))
            .find(|path| JsonlFile::exists(path))
    }

    /// The log of every session and subagent.
    pub(crate) fn all_logs(home: &Home) -> Vec<PathBuf> {
        Self::all(home)
            .iter()
            .flat_map(Self::logs)
            .map(|(_, log)| log)
            .filter(|log| JsonlFile::exists(log))
            .collect()
    }

    /// Its own log, which may not exist, and those of its subagents, each with the id of its session.
    pub(super) fn logs(&self) -> impl Iterator<Item = (String, PathBuf)> + use<> {
        let entries = self.children().read_dir().into_iter().flatten().flatten();
        let children = entries.filter_map(|entry| {
            Some((entry.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned(), entry.path()))
        });
        [(self.id.clone(), self.log())].into_iter().chain(children)
    }
}

impl Header {
    pub(crate) fn read(log: &Path) -> io::Result<Self> {
        let mut line = Vec::new();
        JsonlFile::reader(log)?.read_until(b'\n', &mut line)?;
        read::header(log, &decode(&line)?)
    }
}
