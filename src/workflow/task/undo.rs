//! Describes what a child changed in place, and takes back the edits of one that failed.

use std::io;
use std::path::{Path, PathBuf};

use crate::services::fs::{EditedFile, FileDiff, Fs, UndoLog};
use crate::workflow::journal::{Change, Effects};

/// An empty file that says that the child has failed. It stays until the child starts again, since the journal learns
/// of the failure only after the undo.
fn failure_mark(log: &Path) -> PathBuf {
    log.with_extension("failed")
}

/// Whether the edits in `log` have been taken back, or were being taken back at a kill.
pub(super) fn has_begun(log: &Path) -> bool {
    failure_mark(log).exists()
}

/// Takes back what an undo in an earlier attempt did not get to.
pub(super) async fn catch_up(log: &UndoLog, fs: &(dyn Fs + 'static), workspace: &Path) -> io::Result<()> {
    if !has_begun(&log.path) {
        return Ok(());
    }
    finish(log, fs, workspace, true, &mut Effects::default()).await?;
    std::fs::remove_file(failure_mark(&log.path))
}

/// Describes the edits of `log` in `effects`, and takes them back if `must_undo`.
pub(super) async fn finish(
    log: &UndoLog,
    fs: &(dyn Fs + 'static),
    workspace: &Path,
    must_undo: bool,
    effects: &mut Effects,
) -> io::Result<()> {
    if !log.path.exists() {
        return Ok(());
    }
    if must_undo {
        std::fs::write(failure_mark(&log.path), "")?;
    }
    let (mut change, mut whole_diff) = (Change::default(), String::new());
    for file in EditedFile::all(vec![log.path.clone()], fs, workspace).await? {
        let FileDiff { path, diff, added, removed } = file.diff();
        change.files += 1;
        change.added += added;
        change.removed += removed;
        if !diff.is_empty() {
            whole_diff.push_str(&format!("--- a/{path}\n+++ b/{path}\n{diff}"));
        }
        if must_undo {
            let is_undone = !file.has_other_changes() && file.restore(fs).await.is_ok();
            if is_undone { &mut effects.undone } else { &mut effects.not_undone }.push(path.into());
        }
    }
    change.set_diff(&whole_diff);
    effects.change = (change.files > 0).then_some(change);
    std::fs::remove_file(&log.path)
}
