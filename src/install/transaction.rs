//! Changes to a folder that are undone unless all of them succeed.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::base::os;

enum Step {
    Created(PathBuf),
    Moved { from: PathBuf, to: PathBuf },
}

#[derive(Default)]
struct Journal(Vec<Step>);

pub(super) struct Transaction {
    // Field order is drop order: `changes` must roll back while `scratch` still holds the replaced files.
    changes: Journal,
    scratch: TempDir,
    _lock: fs::File,
    setup: Journal,
}

impl Transaction {
    /// Creates `dir` if need be, and waits for any other transaction on it.
    pub(super) fn begin(dir: &Path) -> io::Result<Self> {
        let mut setup = Journal::default();
        setup.create(dir)?;
        let lock = os::lock_folder(dir)?;
        let scratch = TempDir::with_prefix_in(".qdsh-install-", dir)?;
        Ok(Self { changes: Journal::default(), scratch, _lock: lock, setup })
    }

    /// A folder on the same file system, to prepare things in.
    pub(super) fn scratch(&self) -> PathBuf {
        self.scratch.path().to_owned()
    }

    /// Removes a folder, a file or a link, but never what a link leads to.
    pub(super) fn remove(&mut self, path: &Path) -> io::Result<()> {
        let aside = self.scratch().join(format!("old-{}", self.changes.0.len()));
        match self.changes.rename(path, &aside) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    pub(super) fn replace(&mut self, path: &Path, prepared: &Path) -> io::Result<()> {
        self.remove(path)?;
        self.changes.create(path.parent().unwrap_or(path))?;
        self.changes.rename(prepared, path)
    }

    /// Commits by writing `path` atomically. It follows a symlink and keeps the file's permissions.
    pub(super) fn commit(mut self, path: &Path, text: &str) -> io::Result<()> {
        let path = os::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::Builder::new().make_in(folder, |draft| os::create_public(draft, false))?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        os::persist(file, &path)?;
        self.changes.0.clear();
        self.setup.0.clear();
        Ok(())
    }
}

impl Journal {
    fn create(&mut self, dir: &Path) -> io::Result<()> {
        let missing: Vec<_> = dir.ancestors().take_while(|dir| !dir.exists()).collect();
        self.0.extend(missing.into_iter().rev().map(|dir| Step::Created(dir.to_owned())));
        fs::create_dir_all(dir)
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        os::rename(from, to)?;
        self.0.push(Step::Moved { from: from.to_owned(), to: to.to_owned() });
        Ok(())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        for step in self.0.drain(..).rev() {
            // Ignore rollback errors: the error that caused the rollback is the one to report.
            let _ = match step {
                Step::Created(dir) => fs::remove_dir(dir),
                Step::Moved { from, to } => os::rename(&to, &from),
            };
        }
    }
}
