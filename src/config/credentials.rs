//! `.credentials.yaml`. Messages about it never quote a line, since lines hold keys.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::{Entry, Kind, Position, Problem, SourceFile, Warnings};

type Keys = BTreeMap<String, String>;
/// Inode, size and time of change: what differs once the file has been written or replaced.
type Stamp = (u64, u64, i64, i64);

pub(super) struct Credentials {
    path: PathBuf,
    last: Mutex<(Option<Stamp>, Arc<Keys>)>,
}

impl Credentials {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, last: Mutex::default() }
    }

    /// What the file holds now. While it is broken, the keys last read stay in use.
    pub(super) fn current(&self, warnings: &Warnings) -> Arc<Keys> {
        let mut last = self.last.lock();
        let Ok(meta) = fs::metadata(&self.path) else {
            *last = Default::default();
            return last.1.clone();
        };
        let stamp = Some((meta.ino(), meta.size(), meta.ctime(), meta.ctime_nsec()));
        if last.0 != stamp {
            last.0 = stamp;
            if meta.mode() & 0o077 != 0 {
                let path = self.path.display();
                warnings.warn(format_args!("other users can read {path}\n  fix: chmod 600 {path}"));
            }
            match read(&self.path) {
                Ok(keys) => last.1 = Arc::new(keys),
                Err(problem) => warnings.warn(problem),
            }
        }
        last.1.clone()
    }

    pub(super) fn check(&self) -> Result<(), Problem> {
        if self.path.exists() { read(&self.path).map(drop) } else { Ok(()) }
    }
}

/// Names stand at the top level, or under `refs` when there is a `version`.
fn read(path: &Path) -> Result<Keys, Problem> {
    let fault = |at: &Position, cause: &str| {
        Problem::new(format!("{at}: {cause}")).fix("write each key as NAME: 'value'")
    };
    let root = SourceFile::read(path)?.parse().map_err(|problem| match problem.places.first() {
        Some(at) => fault(at, "this is not valid YAML"),
        None => problem,
    })?;
    let names = match root.get("version") {
        None => Some(&root),
        Some(version) if matches!(&version.kind, Kind::Scalar(number) if *number == 1) => root.get("refs"),
        Some(version) => return Err(Problem::new(format!("{}: qdsh reads only `version: 1`", version.at))),
    };
    let Some(names) = names.filter(|names| !names.is_null()) else { return Ok(Keys::new()) };
    let Kind::Map(entries) = &names.kind else {
        return Err(fault(&names.at, "expected a map of names to keys"));
    };
    let key = |Entry { key, at, value }: &Entry| match &value.kind {
        Kind::Scalar(Value::String(text)) => Ok((key.clone(), text.clone())),
        _ => Err(fault(at, "a key must be a string")),
    };
    entries.iter().map(key).collect()
}
