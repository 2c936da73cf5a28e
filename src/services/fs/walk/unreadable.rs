//! The files and folders that a walk could not read, so that a partial result says that it is partial.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::base::{Failure, read_bytes};
use crate::services::fs::Target;

const MAX_NAMED: usize = 10;

#[derive(Default)]
pub(crate) struct Unreadable {
    causes: Mutex<BTreeMap<PathBuf, String>>,
    machine_limit: OnceLock<Failure>,
}

impl Unreadable {
    /// A file that is not there holds nothing that could be missed, and is not listed.
    pub(crate) fn add(&self, path: &Path, error: &io::Error) {
        // A walk wraps the system's error in one of its own.
        let mut chain = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
        if let Some(limit) = chain.find_map(|error| Failure::machine_limit(error.downcast_ref()?)) {
            self.machine_limit.get_or_init(|| limit);
        }
        let cause = match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => return,
            // A walk wraps this one in words that repeat the path.
            kind @ io::ErrorKind::PermissionDenied => kind.to_string(),
            _ => error.to_string(),
        };
        self.causes.lock().insert(path.to_owned(), cause);
    }

    /// `path` is named if the error has no path of its own.
    pub(crate) fn add_walk_error(&self, path: &Path, error: &ignore::Error) {
        match error {
            ignore::Error::WithPath { path, err } => self.add_walk_error(path, err),
            ignore::Error::WithDepth { err, .. } => self.add_walk_error(path, err),
            ignore::Error::Io(error) => self.add(path, error),
            error => self.add(path, &io::Error::other(error.to_string())),
        }
    }

    /// What was `read` from one of git's files. It is empty if the file is missing, or is listed as unreadable.
    pub(super) fn or_empty(&self, path: &Path, read: io::Result<Vec<u8>>) -> Vec<u8> {
        read.inspect_err(|error| self.add(path, error)).unwrap_or_default()
    }

    /// Git does not mind the encoding of a comment, so other bytes than UTF-8 are no error.
    pub(super) fn read_text(&self, path: &Path) -> String {
        let bytes = self.or_empty(path, read_bytes(path));
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').to_owned()
    }

    /// Fails if a limit of the machine kept a file from being read, which is no fault of that file.
    pub(crate) fn check_machine_limit(&self) -> Result<(), Failure> {
        self.machine_limit.get().cloned().map_or(Ok(()), Err)
    }

    /// Each path with its cause, in path order.
    pub(crate) fn list(&self, cwd: &Path) -> Vec<String> {
        self.causes
            .lock()
            .iter()
            .map(|(path, cause)| format!("{}: {cause}", Target::name(path, cwd)))
            .collect()
    }

    /// A paragraph to end a tool's result with. It is empty if everything was read.
    pub(crate) fn note(&self, cwd: &Path) -> String {
        let mut lines = self.list(cwd);
        if lines.is_empty() {
            return String::new();
        }
        if lines.len() > MAX_NAMED {
            let others = lines.split_off(MAX_NAMED).len();
            lines.push(format!("and {others} more"));
        }
        format!("\n\nThese could not be read, so the result may be incomplete:\n{}", lines.join("\n"))
    }
}
