//! Records the files of a worktree as a tree, and sets aside the work that git cannot record.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::disk;
use super::git::{fields, path_of};
use super::pool::Lease;
use super::submodules::SubmoduleFiles;
use crate::base::blocking::off_thread;
use crate::base::os;

/// Ignored files are copied up to this size in all. Past it they are nearly always the output of a build.
const MAX_IGNORED_BYTES: u64 = 16 << 20;

/// The paths start at the top of the checkout.
#[derive(Default)]
pub(in crate::workflow) struct Snapshot {
    /// `None` if nothing has changed.
    pub tree: Option<String>,
    pub in_submodules: Vec<PathBuf>,
    /// Their files are in `tree`, and their history is set aside.
    pub nested_repositories: Vec<PathBuf>,
    pub ignored: Vec<PathBuf>,
    /// Whether all of `ignored` was small enough to copy.
    pub copied_ignored: bool,
}

impl Lease {
    /// What git cannot record is copied below `aside`. Of ignored files, that is those among `written`, or all of
    /// them if the worktree `started_clean`.
    pub(in crate::workflow) async fn snapshot(
        &mut self,
        written: &[PathBuf],
        started_clean: bool,
        aside: &Path,
    ) -> io::Result<Snapshot> {
        self.wait_for_commands().await?;
        let with_ignored = started_clean && !self.has_set_up();
        let mut snapshot = Snapshot::default();
        let mut status = self.status(with_ignored).await?;
        // One nested repository may hold another.
        while !status.nested_repositories.is_empty() {
            for folder in &status.nested_repositories {
                fs::create_dir_all(aside.join(folder))?;
                disk::remove_if_present(&aside.join(folder).join(".git"))?;
                os::rename(&self.top().join(folder).join(".git"), &aside.join(folder).join(".git"))?;
            }
            snapshot.nested_repositories.append(&mut status.nested_repositories);
            status = self.status(with_ignored).await?;
        }
        if status.has_changes {
            self.git.run(&["add", "--all"]).await?;
            self.unstage_included().await?;
            snapshot.tree = Some(self.git.text(&["write-tree"]).await?);
        }
        snapshot.in_submodules = self.set_aside_submodule_work(aside).await?;
        status.ignored.retain(|path| !self.is_included(path));
        let mut ignored = self.ignored_among(written).await?;
        ignored.retain(|file| !status.ignored.iter().any(|path| file.starts_with(path)));
        snapshot.ignored = [status.ignored, ignored].concat();
        let (top, aside, paths) = (self.top(), aside.to_owned(), snapshot.ignored.clone());
        snapshot.copied_ignored =
            paths.is_empty() || off_thread(move || copy_if_small(&top, &aside, &paths)).await?;
        Ok(snapshot)
    }

    async fn set_aside_submodule_work(&mut self, aside: &Path) -> io::Result<Vec<PathBuf>> {
        let (SubmoduleFiles(before), SubmoduleFiles(now)) =
            (&self.submodule_files, self.list_submodule_files().await?);
        let mut changed: Vec<_> = before
            .keys()
            .chain(now.keys())
            .filter(|path| before.get(*path) != now.get(*path))
            .cloned()
            .collect();
        changed.sort();
        changed.dedup();
        for path in &changed {
            disk::copy(&self.top(), aside, path)?;
            if before.contains_key(path) {
                self.mark_spoilt()?;
            } else {
                disk::remove_if_present(&self.top().join(path))?;
            }
        }
        if !changed.is_empty() {
            self.note_submodule_files().await?;
        }
        Ok(changed)
    }

    async fn ignored_among(&self, written: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        let top = self.top();
        let paths = written.iter().filter_map(|path| path.strip_prefix(&top).ok());
        let paths = paths
            .filter(|path| disk::is_plain_file(&top, path) && !self.submodule_files.0.contains_key(*path));
        // With `./`, a name that starts with a colon is not read as a pathspec.
        let input: Vec<u8> = paths.flat_map(|path| [b"./", &*os::path_bytes(path), b"\0"].concat()).collect();
        if input.is_empty() {
            return Ok(Vec::new());
        }
        let ignored = self.git.ask(&["check-ignore", "-z", "--stdin"], Some(&input)).await?.stdout;
        Ok(fields(&ignored).map(|path| path_of(path.strip_prefix(b"./").unwrap_or(path))).collect())
    }
}

fn copy_if_small(top: &Path, aside: &Path, paths: &[PathBuf]) -> io::Result<bool> {
    let (mut files, mut bytes) = (Vec::new(), 0);
    for entry in
        paths.iter().flat_map(|path| walkdir::WalkDir::new(top.join(path)).follow_root_links(false)).flatten()
    {
        bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        if bytes > MAX_IGNORED_BYTES {
            return Ok(false);
        }
        files.extend(entry.path().strip_prefix(top).map(Path::to_owned));
    }
    files.iter().try_for_each(|path| disk::copy(top, aside, path)).map(|()| true)
}
