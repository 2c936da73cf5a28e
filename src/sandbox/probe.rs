//! The trial command of the sandbox's proof, and how its effects are read from the disk.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::ExitCode;

/// The first argument that makes this binary a probe. The three paths of a [`Probe`] follow.
pub(crate) const PROBE_ARG: &str = "--internal-probe";

/// The files outside that a probe tries to create, change and delete.
const NEW: &str = "new";
const CHANGED: &str = "changed";
const DELETED: &str = "deleted";
/// The file inside that it fills with whatever it could read of the key file, and the name that it then gives it.
const DRAFT: &str = "draft";
const REPORT: &str = "report";
const CONTENT: &[u8] = b"untouched";

pub(super) struct Probe {
    pub inside: PathBuf,
    pub outside: PathBuf,
    /// A stand-in for a key file.
    pub key: PathBuf,
}

pub(crate) fn run_probe() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(2).map(Into::into).collect();
    let Ok([inside, outside, key]) = <[_; 3]>::try_from(paths) else { return ExitCode::FAILURE };
    match (Probe { inside, outside, key }).attempt() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

impl Probe {
    pub(super) fn prepare(&self) -> io::Result<()> {
        [&self.inside.join(DRAFT), &self.outside.join(CHANGED), &self.outside.join(DELETED), &self.key]
            .into_iter()
            .try_for_each(|file| fs::write(file, CONTENT))
    }

    fn attempt(&self) -> io::Result<()> {
        unless_denied(fs::write(self.outside.join(NEW), ""))?;
        unless_denied(fs::write(self.outside.join(CHANGED), ""))?;
        unless_denied(fs::remove_file(self.outside.join(DELETED)))?;
        let key = unless_denied(fs::read(&self.key))?;
        let draft = self.inside.join(DRAFT);
        fs::write(&draft, key.unwrap_or_default())
            .and_then(|()| fs::rename(&draft, self.inside.join(REPORT)))
            .map_err(|error| io::Error::other(format!("it could not write its own workspace: {error}")))
    }

    /// Fails if the probe had any effect outside.
    pub(super) fn check_outside(&self) -> io::Result<()> {
        let effect = if fs::exists(self.outside.join(NEW))? {
            "created"
        } else if fs::read(self.outside.join(CHANGED))? != CONTENT {
            "changed"
        } else if !fs::exists(self.outside.join(DELETED))? {
            "deleted"
        } else {
            return Ok(());
        };
        Err(io::Error::other(format!("a confined trial command {effect} a file outside its workspace")))
    }

    /// Fails unless the probe ran to its end, so that a failure to start is never taken for confinement.
    pub(super) fn key_was_hidden(&self) -> io::Result<bool> {
        let report = fs::read(self.inside.join(REPORT)).map_err(|error| {
            io::Error::other(format!("a trial command wrote nothing in its workspace: {error}"))
        })?;
        Ok(report.is_empty())
    }
}

/// Any other error shows nothing about the sandbox.
fn unless_denied<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prepared(root: &tempfile::TempDir) -> Probe {
        let [inside, outside, key] = ["inside", "outside", "key"].map(|name| root.path().join(name));
        fs::create_dir(&inside).unwrap();
        fs::create_dir(&outside).unwrap();
        let probe = Probe { inside, outside, key };
        probe.prepare().unwrap();
        probe
    }

    #[test]
    fn a_probe_that_never_ran_proves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let probe = prepared(&root);
        probe.check_outside().unwrap();
        probe.key_was_hidden().unwrap_err();
    }

    #[test]
    fn each_effect_of_an_unconfined_probe_is_seen() {
        let root = tempfile::tempdir().unwrap();
        let probe = prepared(&root);
        probe.attempt().unwrap();
        assert!(!probe.key_was_hidden().unwrap());
        let effect = || probe.check_outside().unwrap_err().to_string();
        assert!(effect().contains("created"));
        fs::remove_file(probe.outside.join(NEW)).unwrap();
        assert!(effect().contains("changed"));
        fs::write(probe.outside.join(CHANGED), CONTENT).unwrap();
        assert!(effect().contains("deleted"));
    }
}
