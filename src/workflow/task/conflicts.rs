//! Tells whether a child has resolved the conflicts that a merge left in its worktree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::base::os;
use crate::services::fs::describe;
use crate::workflow::worktree::{Merge, is_plain_file};

const MARKER_CHARS: [u8; 4] = *b"<|=>";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Conflicts {
    labels: Vec<String>,
    /// For each file with markers, how many lines that look like each kind of marker are its own.
    marked: Vec<(PathBuf, [usize; 4])>,
    /// Each path whose conflict has no markers, with its version after the merge.
    unmarked: Vec<(PathBuf, Option<String>)>,
}

impl Conflicts {
    /// `top` holds the merged files.
    pub(super) fn of(merge: &Merge, top: &Path) -> Self {
        let mut conflicts = Self { labels: merge.labels.to_vec(), ..Self::default() };
        let paths: BTreeSet<_> = merge.conflicts.iter().flatten().collect();
        for path in paths {
            let content = read(top, path);
            match memmem::find_iter(&content, &merge.labels[0]).count() {
                0 => conflicts.unmarked.push((path.clone(), version(top, path))),
                hunks => conflicts
                    .marked
                    .push((path.clone(), count_markers(&content).map(|count| count.saturating_sub(hunks)))),
            }
        }
        conflicts
    }

    /// A line for each conflict that is left. `changed` are all the paths in the child's change.
    pub(super) fn unresolved(&mut self, top: &Path, changed: &[PathBuf]) -> Vec<String> {
        if self.labels.is_empty() {
            return Vec::new();
        }
        let has_label =
            |bytes: &[u8]| self.labels.iter().any(|label| memmem::find(bytes, label.as_bytes()).is_some());
        let has_extra = |(path, own): &&(PathBuf, [usize; 4])| {
            count_markers(&read(top, path)).iter().zip(own).any(|(now, own)| now > own)
        };
        // The child may have moved or copied a file with its markers.
        let labelled = changed.iter().filter(|path| has_label(&read(top, path)));
        let marked: BTreeSet<_> =
            self.marked.iter().filter(has_extra).map(|(path, _)| path).chain(labelled).collect();
        let mut lines: Vec<_> =
            marked.iter().map(|path| format!("{}: it has conflict markers", path.display())).collect();
        // Git puts a label in the name of a file that it moves out of a folder's way.
        let moved = changed.iter().filter(|path| has_label(path.as_os_str().as_encoded_bytes()));
        lines.extend(moved.map(|path| format!("{}: move or delete it", path.display())));
        self.unmarked.retain(|(path, merged)| merged.is_some() && version(top, path) == *merged);
        let advice = "it has no markers; rewrite it, delete it, or touch it to keep it as it is";
        lines.extend(self.unmarked.iter().map(|(path, _)| format!("{}: {advice}", path.display())));
        lines
    }
}

fn read(top: &Path, path: &Path) -> Vec<u8> {
    is_plain_file(top, path).then(|| std::fs::read(top.join(path)).ok()).flatten().unwrap_or_default()
}

fn version(top: &Path, path: &Path) -> Option<String> {
    Some(describe(&os::FileInfo::at_link(&top.join(path)).ok()?).version)
}

fn count_markers(content: &[u8]) -> [usize; 4] {
    MARKER_CHARS
        .map(|sign| content.split(|byte| *byte == b'\n').filter(|line| line.starts_with(&[sign; 7])).count())
}
