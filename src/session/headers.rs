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
        if own.exists() {
            return Some(own);
        }
        let name = format!("{id}.jsonl");
        Self::all(home).iter().map(|folder| folder.children().join(&name)).find(|path| path.exists())
    }

    /// The log of every session and subagent.
    pub(crate) fn all_logs(home: &Home) -> Vec<PathBuf> {
        let mut logs = Vec::new();
        for folder in Self::all(home) {
            logs.extend(Some(folder.log()).filter(|log| log.exists()));
            let children =
                folder.children().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            logs.extend(children.filter(|path| path.extension().is_some_and(|end| end == "jsonl")));
        }
        logs
    }
}

impl Header {
    pub(crate) fn read(log: &Path) -> io::Result<Self> {
        let mut line = Vec::new();
        JsonlFile::reader(log)?.read_until(b'\n', &mut line)?;
        read::header(log, &decode(&line)?)
    }
}
