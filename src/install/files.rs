//! A package's files in memory. They hold no link, and no path that leads out of the package.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;

use crate::base::os;

pub(super) const MAX_BYTES: u64 = 256 << 20;
pub(super) const MAX_ENTRIES: usize = 50_000;
const MAX_PATH_BYTES: usize = 1024;
const MAX_LINK_CHAIN: usize = 8;

#[derive(Clone, Debug, PartialEq)]
struct File {
    bytes: Bytes,
    executable: bool,
}

#[derive(Debug, Default)]
pub(super) struct Files(BTreeMap<PathBuf, File>);

impl Files {
    /// Reads a folder, skipping `.git` and `node_modules`.
    pub(super) fn of_folder(root: &Path) -> io::Result<Self> {
        let mut files = Collector::default();
        let is_own =
            |entry: &walkdir::DirEntry| entry.file_name() != ".git" && entry.file_name() != "node_modules";
        for entry in walkdir::WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_own) {
            let entry = entry?;
            let path = entry.path().strip_prefix(root).map_err(io::Error::other)?;
            let metadata = fs::symlink_metadata(entry.path())?;
            files.count_entry()?;
            if metadata.is_symlink() {
                files.symlink(path, &fs::read_link(entry.path())?)?;
            } else if metadata.is_file() {
                files.file(
                    path,
                    metadata.len(),
                    os::is_executable(&metadata),
                    fs::File::open(entry.path())?,
                )?;
            }
        }
        files.finish()
    }

    pub(super) fn get(&self, path: &Path) -> Option<&[u8]> {
        Some(&self.0.get(&inside(path)?)?.bytes)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub(super) fn size(&self) -> u64 {
        self.0.values().map(|file| file.bytes.len() as u64).sum()
    }

    pub(super) fn write(&self, root: &Path) -> io::Result<()> {
        for (path, File { bytes, executable }) in &self.0 {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            os::create_public(&path, *executable)?.write_all(bytes)?;
        }
        Ok(())
    }
}

/// Gathers files within the limits.
#[derive(Default)]
pub(super) struct Collector {
    files: BTreeMap<PathBuf, File>,
    links: Vec<(PathBuf, PathBuf)>,
    entries: usize,
    bytes: u64,
}

impl Collector {
    pub(super) fn count_entry(&mut self) -> io::Result<()> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(io::Error::other(format!("it holds more than the limit of {MAX_ENTRIES} files")));
        }
        Ok(())
    }

    fn count_bytes(&mut self, bytes: u64) -> io::Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES { Err(too_large()) } else { Ok(()) }
    }

    /// Adds a file. `size` is checked against the limit before any content is read.
    pub(super) fn file(
        &mut self,
        path: &Path,
        size: u64,
        executable: bool,
        content: impl Read,
    ) -> io::Result<()> {
        let path = checked(path)?;
        self.count_bytes(size)?;
        let mut bytes = Vec::new();
        if content.take(size).read_to_end(&mut bytes)? as u64 != size {
            return Err(io::Error::other(format!("{} is cut short", path.display())));
        }
        self.files.insert(path, File { bytes: bytes.into(), executable });
        Ok(())
    }

    /// `target` is relative to the link's folder.
    pub(super) fn symlink(&mut self, path: &Path, target: &Path) -> io::Result<()> {
        self.link(path, &path.parent().unwrap_or(path).join(target))
    }

    /// `target` is relative to the package.
    pub(super) fn link(&mut self, path: &Path, target: &Path) -> io::Result<()> {
        let escapes = || io::Error::other(format!("the link {} leads out of the package", path.display()));
        self.links.push((checked(path)?, inside(target).ok_or_else(escapes)?));
        Ok(())
    }

    /// Replaces each link with a copy of its target. Dangling links are dropped.
    pub(super) fn finish(mut self) -> io::Result<Files> {
        for _ in 0..MAX_LINK_CHAIN {
            for (link, target) in std::mem::take(&mut self.links) {
                let found = self.files.range(target.clone()..).map_while(|(path, file)| {
                    Some((link.join(path.strip_prefix(&target).ok()?), file.clone()))
                });
                let copies: Vec<_> = found.collect();
                if copies.is_empty() {
                    self.links.push((link, target));
                }
                for (path, file) in copies {
                    self.count_entry()?;
                    self.count_bytes(file.bytes.len() as u64)?;
                    self.files.insert(checked(&path)?, file);
                }
            }
        }
        let mut neighbours = self.files.keys().zip(self.files.keys().skip(1));
        if let Some((path, _)) = neighbours.find(|(path, next)| next.starts_with(path)) {
            return Err(io::Error::other(format!("{} is both a file and a folder", path.display())));
        }
        if os::IGNORES_CASE {
            check_distinct(&self.files)?;
        }
        Ok(Files(self.files))
    }
}

/// Of two files whose names differ only in letter case, one would replace the other.
fn check_distinct(files: &BTreeMap<PathBuf, File>) -> io::Result<()> {
    let mut seen = BTreeMap::new();
    for (path, file) in files {
        if let Some(other) = seen.insert(os::path_key(path), path).filter(|other| files[*other] != *file) {
            let (first, second) = (os::slashed(other), os::slashed(path));
            return Err(io::Error::other(format!("{first} and {second} differ only in letter case")));
        }
    }
    Ok(())
}

pub(super) fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20))
}

fn checked(path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return Err(io::Error::other(format!("a path is longer than the limit of {MAX_PATH_BYTES} bytes")));
    }
    os::check_names(path).map_err(io::Error::other)?;
    inside(path).filter(|path| path.file_name().is_some()).ok_or_else(|| escapes(path))
}

pub(super) fn escapes(path: &Path) -> io::Error {
    io::Error::other(format!("the path {} leads out of the package", path.display()))
}

/// `path` with no `.` or `..`, unless it leaves the folder that it starts in.
fn inside(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain)
}
