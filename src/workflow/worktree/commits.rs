//! Makes, compares and merges commits. None of it touches a checkout.

use std::io;
use std::path::PathBuf;

use super::git::{Git, fields, path_of};
use crate::workflow::journal::Change;

/// A change that is a commit.
#[derive(Clone)]
pub(in crate::workflow) struct Commit {
    pub id: String,
    pub parent: String,
    /// From the top of the checkout. A rename gives both of its paths.
    pub paths: Vec<PathBuf>,
    pub change: Change,
}

/// A commit's change, applied to another commit.
pub(in crate::workflow) struct Merge {
    /// With conflict markers, if there are conflicts.
    pub tree: String,
    /// `None` if it merged cleanly.
    pub conflicts: Option<Vec<PathBuf>>,
    /// What git says of the conflicts.
    pub messages: Vec<String>,
    /// The names that git puts on the markers.
    pub labels: [String; 2],
}

impl Git {
    pub(in crate::workflow) async fn tree_of(&self, commit: &str) -> io::Result<String> {
        self.text(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).await
    }

    pub(in crate::workflow) async fn commit_tree(
        &self,
        tree: &str,
        parent: &str,
        message: &str,
    ) -> io::Result<String> {
        let args = ["commit-tree", "--no-gpg-sign", "-p", parent, tree];
        Ok(String::from_utf8_lossy(&self.feed(&args, message.as_bytes()).await?).into_owned())
    }

    /// The paths that differ between two trees or commits, and the difference.
    pub(in crate::workflow) async fn compare(
        &self,
        old: &str,
        new: &str,
    ) -> io::Result<(Vec<PathBuf>, Change)> {
        let printed = self.run(&["diff-tree", "-r", "-z", "-M", "--numstat", "--patch", old, new]).await?;
        Ok(parse_diff(&printed))
    }

    pub(in crate::workflow) async fn describe(&self, id: String, parent: String) -> io::Result<Commit> {
        let (paths, change) = self.compare(&parent, &id).await?;
        Ok(Commit { change: Change { commit: Some(id.clone()), ..change }, id, parent, paths })
    }

    /// Applies the change of `commit` to `tip`, as a cherry-pick does.
    pub(in crate::workflow) async fn merge(&self, commit: &Commit, tip: &str) -> io::Result<Merge> {
        // `--merge-base` needs git 2.40. A copy of the tip on the commit's parent has the same effect.
        let ours = self.commit_tree(&format!("{tip}^{{tree}}"), &commit.parent, "the branch").await?;
        let printed =
            self.ask(&["merge-tree", "--write-tree", "--name-only", "-z", &ours, &commit.id], None).await?;
        let has_conflicts = printed.said_no;
        let printed = if printed.stdout.is_empty() { printed.into_stdout()? } else { printed.stdout };
        Ok(parse_merge(&printed, has_conflicts, [ours, commit.id.clone()]))
    }
}

/// Reads `git diff-tree -z --numstat --patch`.
pub(super) fn parse_diff(printed: &[u8]) -> (Vec<PathBuf>, Change) {
    // An empty field ends the counts, and the patch follows.
    let end = memchr::memmem::find(printed, b"\0\0").unwrap_or(printed.len());
    let patch = printed.get(end + 2..).unwrap_or_default();
    let (mut paths, mut change, mut entries) = (Vec::new(), Change::default(), fields(&printed[..end]));
    while let Some(entry) = entries.next() {
        let mut parts = entry.splitn(3, |byte| *byte == b'\t');
        // A binary file has `-` for its counts.
        let mut count =
            || parts.next().and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()).unwrap_or(0);
        change.files += 1;
        change.added = change.added.saturating_add(count());
        change.removed = change.removed.saturating_add(count());
        match parts.next().filter(|path| !path.is_empty()) {
            Some(path) => paths.push(path_of(path)),
            None => paths.extend(entries.by_ref().take(2).map(path_of)),
        }
    }
    change.set_diff(&String::from_utf8_lossy(patch));
    (paths, change)
}

/// Reads `git merge-tree --name-only -z`.
pub(super) fn parse_merge(printed: &[u8], has_conflicts: bool, [ours, theirs]: [String; 2]) -> Merge {
    let mut parts = printed.split(|byte| *byte == 0);
    let tree = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
    let paths = parts.by_ref().take_while(|path| !path.is_empty()).map(path_of).collect();
    // Each message comes after its kind, which also starts with the word but has no line end.
    let messages = parts.filter(|part| part.starts_with(b"CONFLICT") && part.ends_with(b"\n"));
    let readable = |message| {
        let message = String::from_utf8_lossy(message);
        message
            .trim_end()
            .replace(&format!(" {ours}"), " the branch")
            .replace(&format!(" {theirs}"), " your change")
    };
    let messages = messages.map(readable).collect();
    Merge { tree, conflicts: has_conflicts.then_some(paths), messages, labels: [ours, theirs] }
}
