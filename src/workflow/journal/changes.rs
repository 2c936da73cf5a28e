//! The journal's records of checks, changes and the landing queue. Reports show them in the same shapes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{first_few, os};
use crate::workflow::call::CallId;
use crate::workflow::command::{CommandLine, CommandResult};

const MAX_DIFF_BYTES: usize = 32 << 10;
const SHOWN_PATHS: usize = 20;

/// The branch of a run. An attempt may change the commands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct BranchOptions {
    pub name: String,
    pub check: Option<RunCommand>,
    pub setup: Option<RunCommand>,
    /// The commit that the run started from.
    pub base: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunCommand {
    pub command: CommandLine,
    /// A model gave it, so it must pass the guards.
    pub guarded: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Change {
    /// Unset for a change that was made in place.
    pub commit: Option<String>,
    pub files: usize,
    pub added: usize,
    pub removed: usize,
    pub diff: String,
}

impl Change {
    pub(in crate::workflow) fn set_diff(&mut self, diff: &str) {
        let (kept, rest) = diff.split_at(diff.floor_char_boundary(MAX_DIFF_BYTES));
        self.diff =
            if rest.is_empty() { kept.to_owned() } else { format!("{kept}\n[{} more bytes]", rest.len()) };
    }
}

/// Something that a child's answer was held against.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Check {
    pub kind: CheckKind,
    pub passed: bool,
    /// How it ended, in a few words.
    pub status: String,
    pub command: Option<String>,
    pub exit_code: Option<i32>,
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum CheckKind {
    /// The child's own `check`.
    Check,
    /// The run's `--check`.
    RunCheck,
    Writes,
    Submodule,
    /// The change conflicted with the branch. This alone uses up no try.
    Conflict,
    Unresolved,
}

impl Check {
    pub(in crate::workflow) fn of(kind: CheckKind, command: &CommandLine, result: CommandResult) -> Self {
        Self {
            kind,
            passed: result.passed(),
            status: result.status(),
            command: Some(command.to_string()),
            exit_code: result.value.exit_code,
            output: result.excerpt,
        }
    }

    pub(in crate::workflow) fn failed(kind: CheckKind, status: &str, output: String) -> Self {
        Self { kind, passed: false, status: status.to_owned(), command: None, exit_code: None, output }
    }

    pub(in crate::workflow) fn uses_a_try(&self) -> bool {
        !self.passed && self.kind != CheckKind::Conflict
    }

    /// The line of the output that is most likely to say what went wrong.
    pub(in crate::workflow) fn cause(&self) -> Option<&str> {
        let mut lines = self.output.lines().map(str::trim);
        lines.clone().find(|line| line.to_lowercase().contains("error:")).or_else(|| lines.next_back())
    }

    pub(crate) fn summary(&self) -> String {
        let verdict = if self.passed { "passed" } else { "failed" };
        match (&self.command, self.kind) {
            (Some(command), CheckKind::Check) => format!("the check `{command}` {verdict} ({})", self.status),
            (Some(command), _) => format!("the run's check `{command}` {verdict} ({})", self.status),
            (None, _) => self.status.clone(),
        }
    }
}

/// A change has joined the queue. From here on it is not paid for again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Submitted {
    pub call: CallId,
    pub at: u64,
    pub answer: Value,
    pub parent: String,
    pub change: Change,
}

/// The queue has tried some changes on the tip. With none, it has checked the tip itself.
///
/// It is on disk before the branch moves, so a resumed run can tell which changes have landed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Batch {
    pub at: u64,
    pub duration_ms: u64,
    pub tip: String,
    pub changes: Vec<Candidate>,
    /// Unset if the run has no check.
    pub check: Option<Check>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub call: CallId,
    pub commit: String,
}

/// What became of a child's work on files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Effects {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// The change's commit is on the run's branch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub landed: bool,
    /// The branch with an isolated child's changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Edits in place that were taken back, and those that could not be.
    #[serde(skip_serializing_if = "Vec::is_empty", with = "crate::base::json_path::list")]
    pub undone: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty", with = "crate::base::json_path::list")]
    pub not_undone: Vec<PathBuf>,
    /// For the user: work that git could not record, and where it is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Effects {
    pub(crate) fn commit(&self) -> Option<&str> {
        self.change.as_ref()?.commit.as_deref()
    }

    /// What the user should know beyond the child's status, a line each.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let is_stranded = !self.landed && self.branch.is_none();
        let kept = self
            .commit()
            .filter(|_| is_stranded)
            .map(|commit| format!("its change did not land: git show {commit:.12}"));
        let files =
            [("undone", &self.undone), ("not undone, since something else has changed it", &self.not_undone)];
        let files = files.into_iter().filter(|(_, paths)| !paths.is_empty());
        let files = files.map(|(what, paths)| format!("{what}: {}", list(paths)));
        kept.into_iter().chain(files).chain(self.notes.iter().cloned()).collect()
    }
}

/// The first few of `paths`, and how many more there are.
pub(in crate::workflow) fn list(paths: &[PathBuf]) -> String {
    first_few(&paths.iter().map(|path| os::slashed(path)).collect::<Vec<_>>(), SHOWN_PATHS)
}
