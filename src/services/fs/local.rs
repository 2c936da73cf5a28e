//! The local file system, restricted by the sandbox policy.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use rustix::fs::{Access, AtFlags, Mode, OFlags, mkdirat, openat, renameat, unlinkat};
use rustix::io::Errno;

use super::{Expect, FileKind, Fs, Info, Target, absolute_path};
use crate::agent::{Host, Service, ToolError};
use crate::base::{Code, Home, os};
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
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = rustix::fs::open(&target.real, flags, Mode::empty());
        file.map(File::from).map_err(|error| target.io_error(&error.into()))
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
        let found = unless_missing(target.real.metadata()).map_err(|error| target.io_error(&error))?;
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

pub(crate) fn describe(metadata: &Metadata) -> Info {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => FileKind::File,
        kind if kind.is_dir() => FileKind::Directory,
        _ => FileKind::Other,
    };
    Info {
        version: version(metadata),
        kind,
        size: metadata.len(),
        other_names: metadata.nlink().saturating_sub(1),
    }
}

fn version(metadata: &Metadata) -> String {
    let m = metadata;
    format!("{}:{}:{}.{}:{}.{}", m.ino(), m.len(), m.mtime(), m.mtime_nsec(), m.ctime(), m.ctime_nsec())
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
        Ok(_) if links_followed >= MAX_LINKS => Err(Errno::LOOP.into()),
        Ok(link) => real_path(&parent.join(link), links_followed + 1),
        Err(_) => Ok(parent.join(name)),
    }
}

/// Opens a folder, creating missing parents. Symlinks are not followed: the policy was checked on the resolved
/// path, and a command may have added one since.
fn open_folder(path: &Path) -> io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    const ACCESS: OFlags = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    const ACCESS: OFlags = OFlags::RDONLY;
    let flags = ACCESS | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut folder = rustix::fs::open("/", flags, Mode::empty())?;
    for name in path.components().filter(|part| *part != Component::RootDir).map(Component::as_os_str) {
        folder = match openat(&folder, name, flags, Mode::empty()) {
            Err(Errno::NOENT) => match mkdirat(&folder, name, Mode::from_raw_mode(0o777)) {
                Ok(()) | Err(Errno::EXIST) => openat(&folder, name, flags, Mode::empty()),
                Err(error) => Err(error),
            },
            opened => opened,
        }?;
    }
    Ok(folder)
}

/// A rename needs no right to the file that it replaces, and root needs none at all, so the mode is checked here.
fn check_writable(path: &Path) -> io::Result<()> {
    let Some(found) = unless_missing(path.symlink_metadata())? else { return Ok(()) };
    if found.permissions().readonly() || rustix::fs::access(path, Access::WRITE_OK) == Err(Errno::ACCESS) {
        let mode = found.mode() & 0o777;
        let cause = format!("it is read-only (mode {mode:03o}); if it is meant to change, use chmod first");
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
    }
    Ok(())
}

/// Writes a temporary file and renames it over `path`. Returns the new version, or `None` if `expect` does not hold.
fn replace(
    path: &Path,
    bytes: &[u8],
    expect: Option<&Expect>,
    commit: &CommitLock,
) -> io::Result<Option<String>> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
    check_writable(path)?;
    let folder = open_folder(parent)?;
    let draft = format!(".qdsh-{:016x}.tmp", fastrand::u64(..));
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mut file = File::from(openat(&folder, &draft, flags, Mode::from_raw_mode(0o666))?);
    let mut finish = |name: &OsStr| {
        if let Some(old) = unless_missing(path.symlink_metadata())? {
            // Only root may change the owner. For anyone else this fails, and the file becomes theirs.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        let _alone = commit.0.lock();
        let found = unless_missing(path.symlink_metadata())?
            .map_or(Expect::Nothing, |old| Expect::Version { version: version(&old) });
        if expect.is_some_and(|expect| *expect != found) {
            return Ok(None);
        }
        renameat(&folder, &draft, &folder, name)?;
        Ok(Some(version(&file.metadata()?)))
    };
    let finished = finish(name);
    if !matches!(finished, Ok(Some(_))) {
        let _ = unlinkat(&folder, &draft, AtFlags::empty());
    }
    finished
}
