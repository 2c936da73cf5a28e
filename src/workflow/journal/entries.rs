//! The header and the entries of a journal. `docs/runs.md` gives the format.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::changes::{Batch, BranchOptions, Check, Effects, Submitted};
use super::requests::{Spent, Wait};
use crate::base::{Failure, json_path};
use crate::llm::{Route, Usage};
use crate::sandbox::Mode;
use crate::script::{Meta, Throw};
use crate::session::parse_versioned;
use crate::workflow::budget::Amount;
use crate::workflow::call::CallId;
use crate::workflow::{NewLimits, RunLimits};

pub(super) const VERSION: u32 = 2;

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
    /// A request is about to be sent under a limit. Unless `Spent` or `Released` follows, it was cut off.
    Reserved {
        call: CallId,
        amount: Amount,
    },
    /// That request failed, and cost nothing.
    Released {
        call: CallId,
    },
    Spent(Spent),
    /// A reply that `--reuse` gave, and what it would have cost.
    Reused(Spent),
    Checked {
        call: CallId,
        at: u64,
        check: Check,
    },
    Submitted(Submitted),
    Batch(Batch),
    /// An isolated child's branch is about to be made.
    Branched {
        call: CallId,
        name: String,
        commit: String,
    },
    Waited(Wait),
    Finished(Finished),
    Log {
        at: u64,
        text: String,
    },
    Threw(Throw),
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
    /// The dollars of all attempts, so that a list of runs need read only this line.
    pub cost: Option<f64>,
    /// The limits under which a run that stopped can go on.
    #[serde(default, skip_serializing_if = "NewLimits::is_empty")]
    pub raise: NewLimits,
    /// Only in version 1: the tokens spent by children that did not finish.
    #[serde(default, skip_serializing)]
    pub unfinished: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ending {
    Completed,
    /// The script returned, and some children or items failed.
    Partial,
    Failed,
    /// A limit of the run was reached.
    Stopped,
    /// The API key or the account balance was rejected.
    Refused,
    Interrupted,
}

impl Header {
    pub(in crate::workflow) fn parse(path: &Path, line: &str) -> io::Result<Self> {
        parse_versioned(path, 1, line, VERSION, "the header of a run")
    }
}
