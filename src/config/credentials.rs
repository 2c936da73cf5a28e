//! `.credentials.yaml`. Messages about it never quote a line, since lines hold keys.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::replace::{encoded_like, replace_file};
use super::write_lock::WriteLock;
use super::{Entry, Kind, Node};
use crate::base::{CredentialStore, Home, Keys, Position, Problem, SourceFile, Warnings, os};

struct Credentials {
    path: PathBuf,
    last: Mutex<(Option<os::FileInfo>, Arc<Keys>)>,
}

pub(crate) fn credential_store(home: &Home) -> Arc<dyn CredentialStore> {
    Arc::new(Credentials { path: home.credentials(), last: Mutex::default() })
}

impl CredentialStore for Credentials {
    fn current(&self, warnings: &Warnings) -> Arc<Keys> {
        let mut last = self.last.lock();
        let Ok(info) = os::FileInfo::at(&self.path) else {
            *last = Default::default();
            return last.1.clone();
        };
        if last.0.replace(info) != Some(info) {
            if let Some(fix) = os::others_can_read(&self.path) {
                warnings.warn(format_args!("other users can read {}\n  fix: {fix}", self.path.display()));
            }
            match read(&self.path, warnings) {
                Ok(keys) => last.1 = Arc::new(keys),
                Err(problem) => warnings.warn(problem),
            }
        }
        last.1.clone()
    }

    /// Writes one key, or with `None` removes it. dsh shares the file, so no other line changes.
    fn store(&self, name: &str, key: Option<&str>) -> Result<(), Problem> {
        let shown = self.path.display().to_string();
        let unwritable = |error| Problem::new(format!("cannot write {shown}: {error}"));
        let _lock = WriteLock::take(&self.path).map_err(unwritable)?;
        let file = SourceFile::read_if_present(&self.path)?;
        let file = file.unwrap_or_else(|| SourceFile::embedded(&shown, "version: 1\nrefs:\n"));
        let root = parse(&file)?;
        let mut expected = keys(&root)?;
        expected.remove(name);
        expected.extend(key.map(|key| (name.to_owned(), key.to_owned())));
        let text = rewrite(&file.text, &root, name, key);
        let reread = parse(&SourceFile::embedded(&shown, &text)).and_then(|root| keys(&root));
        if reread.ok() != Some(expected) {
            let cause = format!("{name} cannot be changed in {shown} without touching the rest");
            return Err(Problem::new(cause).fix("put each key on a line of its own"));
        }
        let original = fs::read(&self.path).unwrap_or_default();
        replace_file(&self.path, encoded_like(&original, &text).as_bytes()).map_err(unwritable)
    }

    fn check(&self) -> Result<(), Problem> {
        if self.path.exists() { keys(&parse(&SourceFile::read(&self.path)?)?).map(drop) } else { Ok(()) }
    }
}

/// `text` with the line of `name` replaced, added or removed.
pub(super) fn rewrite(text: &str, root: &Node, name: &str, key: Option<&str>) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let is_nested = root.get("version").is_some();
    let names = if is_nested { root.get("refs") } else { Some(root) };
    let old = names.and_then(|names| names.entry(name));
    let (at, indent) = match (old.or(names.and_then(|names| names.entries().first())), root.entry("refs")) {
        (Some(entry), _) => (entry.at.line - 1, entry.at.column),
        (None, Some(refs)) => (refs.at.line, 2),
        (None, None) => {
            lines.extend(is_nested.then(|| "refs:".to_owned()));
            (lines.len(), if is_nested { 2 } else { 0 })
        }
    };
    let new = key.map(|key| format!("{}{name}: {}", " ".repeat(indent), Value::from(key)));
    // YAML also ends a line at a lone CR, so it may count more lines.
    lines.splice(at.min(lines.len())..(at + usize::from(old.is_some())).min(lines.len()), new);
    lines.join("\n") + "\n"
}

fn fault(at: &Position, cause: &str) -> Problem {
    Problem::new(format!("{at}: {cause}")).fix("write each key as NAME: 'value'")
}

fn read(path: &Path, warnings: &Warnings) -> Result<Keys, Problem> {
    let root = parse(&SourceFile::read(path)?)?;
    let is_stray = |entry: &&Entry| !["version", "refs", "records"].contains(&entry.key.as_str());
    if let Some(stray) = root.get("version").and(root.entries().iter().find(is_stray)) {
        warnings.warn(format_args!(
            "{}: this line is ignored, since the file has a `version`\n  fix: indent it with spaces under `refs:`",
            stray.at
        ));
    }
    keys(&root)
}

pub(super) fn parse(file: &Arc<SourceFile>) -> Result<Node, Problem> {
    file.parse().map_err(|problem| match problem.places.first() {
        Some(at) => fault(at, "this is not valid YAML"),
        None => problem,
    })
}

/// Keys are at the top level, or under `refs` when the file has a `version`.
pub(super) fn keys(root: &Node) -> Result<Keys, Problem> {
    let names = match root.get("version") {
        None => Some(root),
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
