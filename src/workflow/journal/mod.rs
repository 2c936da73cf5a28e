//! A run's append-only journal, used to resume the run and to report on it. `docs/runs.md` gives the format.

mod changes;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use changes::{Batch, BranchOptions, Change, Check, Effects, RunCommand};
pub(super) use changes::{Candidate, CheckKind, Submitted, list};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::RunLimits;
use super::call::CallId;
use crate::base::{Failure, json_path};
use crate::llm::{Route, Usage};
use crate::sandbox::Mode;
use crate::script::Meta;
use crate::session::JsonlFile;

const VERSION: u32 = 2;

/// The configuration that a process was started with. A resumed run gets the same, guards included.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub profile: String,
    #[serde(with = "json_path::list")]
    pub patches: Vec<PathBuf>,
}

/// What stays fixed for the life of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    pub id: String,
    pub name: String,
    pub created_at: u64,
    #[serde(with = "json_path")]
    pub cwd: PathBuf,
    /// The file that a resumed run reads its script from.
    #[serde(with = "json_path")]
    pub script: PathBuf,
    /// Set if the `workflow` tool passed the metadata separately from the script.
    pub meta: Option<Meta>,
    pub parent_session: Option<String>,
    #[serde(flatten)]
    pub launch: Launch,
    pub preset: String,
    pub sandbox: Mode,
    pub route: Route,
    pub seed: u64,
    pub reuse: bool,
    pub args: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename = "run")]
struct FirstLine<H> {
    version: u32,
    #[serde(flatten)]
    header: H,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum Entry {
    /// The script starts, for the first time or again.
    Attempt {
        at: u64,
        limits: RunLimits,
        source: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        branch: Option<BranchOptions>,
    },
    Asked {
        call: CallId,
        label: String,
        phase: String,
        /// The call was answered with the result from an earlier attempt.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        replayed: bool,
    },
    Started(Started),
    Spent(Spent),
    Checked {
        call: CallId,
        at: u64,
        check: Check,
    },
    Submitted(Submitted),
    Batch(Batch),
    Finished(Finished),
    Log {
        at: u64,
        text: String,
    },
    Ended(Ended),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Started {
    pub call: CallId,
    pub at: u64,
    /// Its transcript is `agents/SESSION.jsonl`. A command has none.
    pub session: String,
    pub prompt: String,
    /// The commit that an isolated child starts from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// It is a command, and `prompt` is its text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub command: bool,
    /// It goes on from where an earlier attempt left it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub continued: bool,
}

/// A reply that was paid for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spent {
    pub call: CallId,
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finished {
    pub call: CallId,
    pub at: u64,
    #[serde(default)]
    pub answer: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// Only in version 1, which has no `spent` entries.
    #[serde(default, skip_serializing)]
    pub usage: Usage,
    /// It wrote a file or ran a command.
    pub changed: bool,
    #[serde(flatten)]
    pub effects: Effects,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ended {
    pub at: u64,
    pub status: Ending,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Only in version 1: the tokens spent by children that did not finish.
    #[serde(default, skip_serializing)]
    pub unfinished: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ending {
    Completed,
    /// The script returned, and some children failed.
    Partial,
    Failed,
    /// The agent limit or the token limit was reached.
    Stopped,
    /// The API key or the account balance was rejected.
    Refused,
    Interrupted,
}

/// A journal as it was read.
pub(crate) struct Contents {
    pub header: Header,
    pub entries: Vec<Entry>,
}

fn damaged(path: &Path, line: usize, cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{}:{line}: {cause}", path.display()))
}

impl Header {
    pub(super) fn parse(path: &Path, line: &str) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let invalid = |error| damaged(path, 1, format_args!("this is not the header of a run: {error}"));
        let Versioned { version } = serde_json::from_str(line).map_err(invalid)?;
        if version > VERSION {
            return Err(damaged(
                path,
                1,
                format_args!("a newer qdsh wrote this journal (version {version}); upgrade to open it"),
            ));
        }
        serde_json::from_str(line).map_err(invalid)
    }
}

impl Contents {
    pub(super) fn parse(path: &Path, text: &str) -> io::Result<Self> {
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let header = Header::parse(path, lines.next().map_or("", |(_, line)| line))?;
        let entry = |(number, line)| {
            let advice = "delete that line to lose only what it recorded";
            serde_json::from_str(line).map_err(|error| {
                damaged(path, number, format_args!("the journal is damaged ({error}); {advice}"))
            })
        };
        Ok(Self { header, entries: lines.map(entry).collect::<io::Result<_>>()? })
    }
}

/// The one writer of a journal, which the run and its children share.
pub(super) struct Journal(Mutex<Writer>);

struct Writer {
    lines: JsonlFile,
    unwritten: Vec<u8>,
    is_synced: bool,
}

impl Journal {
    pub(super) fn create(path: &Path, header: &Header) -> io::Result<Self> {
        let mut unwritten = serde_json::to_vec(&FirstLine { version: VERSION, header })?;
        unwritten.push(b'\n');
        Ok(Self(Mutex::new(Writer { lines: JsonlFile::create(path)?, unwritten, is_synced: true })))
    }

    pub(super) fn open(path: &Path) -> io::Result<(Self, Contents)> {
        let (lines, text) = JsonlFile::open(path)?;
        Ok((
            Self(Mutex::new(Writer { lines, unwritten: Vec::new(), is_synced: true })),
            Contents::parse(path, &text)?,
        ))
    }

    /// It reaches the file at the next [`flush`](Self::flush).
    pub(super) fn add(&self, entry: &Entry) {
        let unwritten = &mut self.0.lock().unwritten;
        serde_json::to_writer(&mut *unwritten, entry).expect("an entry holds only JSON data");
        unwritten.push(b'\n');
    }

    pub(super) fn flush(&self) -> io::Result<()> {
        let Writer { lines, unwritten, is_synced } = &mut *self.0.lock();
        if !unwritten.is_empty() {
            lines.append(unwritten)?;
            unwritten.clear();
            *is_synced = false;
        }
        Ok(())
    }

    /// Adds an entry that a kill must not lose.
    pub(super) fn write(&self, entry: &Entry) -> Result<(), Failure> {
        self.add(entry);
        self.flush().map_err(Failure::storage)
    }

    /// Returns a blocking closure that syncs the file to disk, or `None` if nothing was flushed since the last one.
    pub(super) fn syncer(&self) -> Option<impl FnOnce() -> io::Result<()> + Send + use<>> {
        let mut writer = self.0.lock();
        (!std::mem::replace(&mut writer.is_synced, true)).then(|| writer.lines.syncer())
    }

    /// Resolves when all that was flushed would outlive a power cut.
    pub(super) async fn sync(&self) -> Result<(), Failure> {
        let sync = self.0.lock().lines.syncer();
        tokio::task::spawn_blocking(sync)
            .await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(Failure::storage)
    }
}
