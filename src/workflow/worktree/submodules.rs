//! Notices changes in the folders of submodules, where `git add` does not look.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The size and time of each file that is not ignored.
#[derive(Default)]
pub(super) struct SubmoduleFiles(pub BTreeMap<PathBuf, (u64, Option<SystemTime>)>);

impl SubmoduleFiles {
    pub(super) fn list(top: &Path, folders: &[PathBuf]) -> Self {
        let walk = |folder: &PathBuf| {
            let mut walk = ignore::WalkBuilder::new(top.join(folder));
            walk.hidden(false)
                .ignore(false)
                .parents(false)
                .filter_entry(|entry| entry.file_name() != ".git")
                .build()
        };
        let stamp = |entry: ignore::DirEntry| {
            let metadata = entry.metadata().ok().filter(|metadata| !metadata.is_dir())?;
            Some((
                entry.path().strip_prefix(top).ok()?.to_owned(),
                (metadata.len(), metadata.modified().ok()),
            ))
        };
        let folders = folders.iter().filter(|folder| !top.join(folder).is_symlink());
        Self(folders.flat_map(walk).flatten().filter_map(stamp).collect())
    }
}
