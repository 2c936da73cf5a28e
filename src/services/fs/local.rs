//! The local file system, restricted by the sandbox policy.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::{Expect, FileKind, Fs, Info, Target, absolute_path};
use crate::agent::{Host, Service, ToolError};
use crate::base::os::{self, Draft, FileInfo};
use crate::base::{Code, Home};
use crate::sandbox::{Policy, denial_marker};

const MAX_LINKS: usize = 40;

/// Held from the version check to the rename, so that of two concurrent writes one gets a stale-version error.
#[derive(Default)]
struct CommitLock(Mutex<()>);

pub(crate) struct Disk {
    pub base: Option<PathBuf>,
    home: Home,
    commit: Arc<CommitLock>,
}

impl Service for Disk {
    const NAME: &'static str = <dyn Fs>::NAME;
}

impl Disk {
    pub(crate) fn new(base: Option<PathBuf>, host: &Host) -> Self {
        Self { base, home: host.env.home.clone(), commit: host.scope.state() }
    }

    pub(crate) fn open_file(target: &Target, policy: &Policy) -> Result<File, ToolError> {
        target.check_readable(policy)?;
        // A command may have replaced the file with a symlink or a FIFO since the path was resolved.
        os::open_resolved(&target.real).map_err(|error| target.io_error(&error))
    }
}

#[async_trait]
impl Fs for Disk {
    async fn resolve(&self, path: &str, cwd: &Path) -> Result<Target, ToolError> {
        if path.trim().is_empty() {
            return Err(ToolError::invalid("the path is empty"));
        }
        let asked = Target { real: cwd.join(path), shown: path.to_owned() };
        let path =
            absolute_path(path, cwd, &self.home).map_err(|cause| asked.error(Code::InvalidArgs, cause))?;
        let real = real_path(&path, 0).map_err(|error| asked.io_error(&error))?;
        Ok(Target { shown: Target::name(&real, cwd), real })
    }

    async fn stat(&self, target: &Target) -> Result<Option<Info>, ToolError> {
        let found = unless_missing(FileInfo::at(&target.real)).map_err(|error| target.io_error(&error))?;
        Ok(found.as_ref().map(describe))
    }

    async fn open(&self, target: &Target, policy: &Policy) -> Result<Box<dyn Read + Send>, ToolError> {
        Ok(Box::new(Self::open_file(target, policy)?))
    }

    async fn write(
        &self,
        target: &Target,
        bytes: Vec<u8>,
        expect: Option<Expect>,
        policy: &Policy,
    ) -> Result<String, ToolError> {
        if !policy.may_write(&target.real) {
            return Err(ToolError::new(Code::FsSandboxDenied, denial_marker(policy.mode)));
        }
        let (path, commit) = (target.real.clone(), self.commit.clone());
        target
            .blocking(move || replace(&path, &bytes, expect.as_ref(), &commit))
            .await?
            .ok_or_else(|| target.stale())
    }
}

pub(crate) fn describe(file: &FileInfo) -> Info {
    let kind = match file.kind {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Directory,
        _ => FileKind::Other,
    };
    Info { version: version(file), kind, size: file.size, other_names: file.links.saturating_sub(1) }
}

fn version(FileInfo { index, size, modified, changed, .. }: &FileInfo) -> String {
    format!("{index}:{size}:{}.{}:{}.{}", modified.0, modified.1, changed.0, changed.1)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result
        .map(Some)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

/// Like `canonicalize`, but the last components may not exist yet or may be a dangling symlink.
fn real_path(path: &Path, links_followed: usize) -> io::Result<PathBuf> {
    if let Some(real) = unless_missing(os::canonicalize(path))? {
        return Ok(real);
    }
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(io::ErrorKind::NotFound.into());
    };
    let parent = real_path(parent, links_followed)?;
    match parent.join(name).read_link() {
        Ok(_) if links_followed >= MAX_LINKS => Err(io::Error::other("too many levels of symbolic links")),
        Ok(link) => real_path(&parent.join(link), links_followed + 1),
        Err(_) => Ok(parent.join(name)),
    }
}

/// Writes a temporary file and renames it over `path`. Returns the new version, or `None` if `expect` does not hold.
fn replace(
    path: &Path,
    bytes: &[u8],
    expect: Option<&Expect>,
    commit: &CommitLock,
) -> io::Result<Option<String>> {
    let old = unless_missing(path.symlink_metadata())?;
    if let Some(cause) = old.as_ref().and_then(|old| os::why_read_only(path, old)) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
    }
    let mut draft = Draft::write(path, old.as_ref(), bytes)?;
    // Each attempt checks again, since a program that has the file open may be saving it.
    os::patiently(|| {
        let _alone = commit.0.lock();
        let found = unless_missing(FileInfo::at_link(path))?
            .map_or(Expect::Nothing, |old| Expect::Version { version: version(&old) });
        if expect.is_some_and(|expect| *expect != found) {
            return Ok(None);
        }
        Ok(Some(version(&draft.commit()?)))
    })
}
