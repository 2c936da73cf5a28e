//! Finds the files that changed between two queries, whoever changed them.
//!
//! The workspace is walked for each query. A file watcher would cost less, but its events can arrive after the query.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ignore::{DirEntry, WalkState};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::base::blocking::off_thread;
use crate::services::fs::{Skip, Unreadable, Walk};

/// The numbers are the protocol's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Created = 1,
    Modified = 2,
    Deleted = 3,
}

/// The size and the time of each file that `grep` would search.
pub(super) struct Snapshot(HashMap<PathBuf, (u64, Option<SystemTime>)>);

impl Snapshot {
    pub(super) async fn of(root: &Path) -> Self {
        let (root, cancel) = (root.to_owned(), CancellationToken::new());
        let _stop_when_dropped = cancel.clone().drop_guard();
        off_thread(move || {
            let (files, unreadable) = (Mutex::new(HashMap::new()), Arc::<Unreadable>::default());
            let walk =
                Walk { root: &root, workspace: &root, skip: Skip::IgnoredAndHidden, unreadable: &unreadable };
            walk.run(|| {
                |entry: &DirEntry| {
                    if let Some(file) = entry.metadata().ok().filter(|metadata| metadata.is_file()) {
                        files.lock().insert(entry.path().to_owned(), (file.len(), file.modified().ok()));
                    }
                    if cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
                }
            });
            Self(files.into_inner())
        })
        .await
    }

    pub(super) fn changes_since(&self, earlier: &Self) -> Vec<(PathBuf, Change)> {
        let written = self.0.iter().filter_map(|(path, now)| match earlier.0.get(path) {
            None => Some((path.clone(), Change::Created)),
            Some(before) => (before != now).then(|| (path.clone(), Change::Modified)),
        });
        let deleted = earlier.0.keys().filter(|path| !self.0.contains_key(*path));
        let mut changes: Vec<_> =
            written.chain(deleted.map(|path| (path.clone(), Change::Deleted))).collect();
        changes.sort();
        changes
    }
}
