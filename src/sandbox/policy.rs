//! The permission modes, and the paths that each one makes writable.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ProcessLock;
use crate::base::os;

/// The environment variables that lead programs to [`Policy::temp`].
pub(crate) const TEMP_VARIABLES: &[&str] = if os::WINDOWS { &["TMPDIR", "TMP", "TEMP"] } else { &["TMPDIR"] };

/// How much an agent may change. Ordered narrowest first, so `min` narrows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Nothing in the workspace may change.
    ReadOnly,
    /// Only the workspace may change.
    WorkspaceWrite,
    /// Commands run unconfined.
    DangerFullAccess,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::ReadOnly => "read-only",
            Self::WorkspaceWrite => "workspace-write",
            Self::DangerFullAccess => "danger-full-access",
        })
    }
}

/// A mode and the absolute paths that it applies to.
///
/// A writable path must already be canonical, and grants nothing if it passes through a symlink. It may lie inside
/// another writable path, where a command could replace it with a symlink to anywhere.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// How much may change.
    pub mode: Mode,
    /// Writable under [`Mode::WorkspaceWrite`].
    pub workspace: PathBuf,
    /// The private `TMPDIR`, which commands may write in every mode.
    pub temp: Option<PathBuf>,
    /// Further paths that commands may write in every mode.
    pub also_writable: Vec<PathBuf>,
    /// Files that hold keys, hidden from the file tools and from confined commands.
    pub secrets: Vec<PathBuf>,
    /// Held while any process of a command is alive.
    #[serde(skip)]
    pub lock: Option<ProcessLock>,
}

impl Policy {
    /// Nothing may be written, not even a temporary folder.
    pub fn read_only(workspace: PathBuf, secrets: Vec<PathBuf>) -> Self {
        Self { mode: Mode::ReadOnly, workspace, temp: None, also_writable: Vec::new(), secrets, lock: None }
    }

    /// Whether a file tool may write `real_path`, which is canonical, and so has the letter case that is on disk.
    pub fn may_write(&self, real_path: &Path) -> bool {
        let allowed = match self.mode {
            Mode::ReadOnly => false,
            Mode::WorkspaceWrite => {
                !real_path.components().any(|part| part == Component::ParentDir)
                    && self.writable_roots().any(|root| real_path.starts_with(root))
            }
            Mode::DangerFullAccess => true,
        };
        allowed && !self.is_secret(real_path)
    }

    /// Whether `real_path` is a secret under any of its names, or is where a missing one would be.
    pub fn is_secret(&self, real_path: &Path) -> bool {
        match file_id(real_path) {
            Some(id) => self.secrets.iter().any(|secret| file_id(secret) == Some(id)),
            None => self.secrets.iter().any(|secret| os::same_path(&resolve(secret), real_path)),
        }
    }

    /// The paths beneath which a confined command may write.
    pub(super) fn writable_roots(&self) -> impl Iterator<Item = &PathBuf> {
        let workspace = (self.mode != Mode::ReadOnly).then_some(&self.workspace);
        workspace.into_iter().chain(&self.temp).chain(&self.also_writable)
    }
}

/// The device and inode, which all hard links to a file share.
pub(super) fn file_id(path: &Path) -> Option<(u64, u64)> {
    os::FileInfo::at(path).ok().map(|info| info.id())
}

/// Resolves symbolic links in as much of `path` as exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    os::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    })
}

/// The canonical path of `named`, relative to the workspace `own`. `own` itself is returned unresolved,
/// in case it has been replaced by a symlink.
pub(crate) fn workspace_at(own: &Path, named: Option<&Path>) -> PathBuf {
    named
        .map(|named| own.join(named))
        .filter(|path| !os::same_path(path, own))
        .map_or_else(|| own.into(), |path| resolve(&path))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn policy(mode: Mode, root: &Path) -> Policy {
        let secrets = vec![root.join("work/.env")];
        Policy {
            mode,
            workspace: root.join("work"),
            temp: Some(root.join("temp")),
            also_writable: vec![],
            secrets,
            lock: None,
        }
    }

    #[test]
    fn each_mode_opens_its_own_paths() {
        let dir = tempfile::tempdir().unwrap();
        let root = resolve(dir.path());
        let paths = ["work/a", "temp/a", "work-2/a", "work/../a", "work/.env"];
        let writable = |mode| paths.map(|path| policy(mode, &root).may_write(&root.join(path)));
        assert_eq!(writable(Mode::ReadOnly), [false; 5]);
        assert_eq!(writable(Mode::WorkspaceWrite), [true, true, false, false, false]);
        assert_eq!(writable(Mode::DangerFullAccess), [true, true, true, true, false]);
    }

    #[test]
    fn a_hard_link_to_a_secret_is_a_secret() {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path();
        fs::create_dir(root.join("work")).unwrap();
        fs::write(root.join("work/.env"), "key").unwrap();
        fs::write(root.join("other"), "key").unwrap();
        fs::hard_link(root.join("work/.env"), root.join("alias")).unwrap();
        let policy = policy(Mode::DangerFullAccess, root);
        assert!(policy.is_secret(&root.join("alias")));
        assert!(!policy.is_secret(&root.join("other")));
    }
}
