//! The files that a harness was made from, and what was in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::Composed;
use super::presets::Definition;
use crate::agent::Host;
use crate::config::read_text;

/// `None` for a file that is absent or cannot be read.
type Content = Option<[u8; 32]>;

fn digest(text: &str) -> Content {
    Some(Sha256::digest(text).into())
}

fn content(path: &Path) -> Content {
    // A pipe, as from `--patch <(...)`, cannot be read again.
    digest(&path.is_file().then(|| read_text(path))?.ok()?)
}

/// A file is noted before it is read, or with the text that was read, so no edit can slip in between.
pub(super) struct Inputs {
    noted: Mutex<BTreeMap<PathBuf, Content>>,
    since: SystemTime,
}

impl Default for Inputs {
    fn default() -> Self {
        Self { noted: Mutex::default(), since: SystemTime::now() }
    }
}

impl Inputs {
    pub(super) fn of(host: &Host) -> Arc<Self> {
        host.scope.state()
    }

    pub(super) fn note(&self, path: &Path) {
        self.noted.lock().entry(path.to_owned()).or_insert_with(|| content(path));
    }

    fn note_text(&self, path: &Path, text: &str) {
        self.noted.lock().entry(path.to_owned()).or_insert_with(|| digest(text));
    }

    pub(super) fn note_layers(&self, composed: &Composed) {
        for file in composed.layers.iter().filter_map(|layer| layer.file()) {
            if let Some(path) = file.path.as_ref().filter(|path| path.is_file()) {
                self.note_text(path, &file.text);
            }
        }
        composed.sources().iter().for_each(|path| self.note(path));
    }

    /// Takes in the files near the composition too, since an expression may read a prompt from one.
    pub(super) fn note_preset(&self, definition: &Definition) {
        let is_own = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
        };
        if let Some(folder) = &definition.folder {
            let entries = WalkDir::new(folder).max_depth(2).into_iter().filter_entry(is_own);
            entries.flatten().for_each(|entry| self.note(entry.path()));
        }
    }

    /// A module may be imported at any time, and shows only afterwards.
    /// One that was written meanwhile may differ from what was read, so it counts as changed.
    pub(super) fn note_modules(&self, modules: Vec<PathBuf>) {
        for path in modules {
            let written = path.metadata().and_then(|metadata| metadata.modified());
            match written.is_ok_and(|time| !(self.since..SystemTime::now()).contains(&time)) {
                true => self.note(&path),
                false => self.note_text(&path, ""),
            }
        }
    }

    pub(super) fn have_changed(&self) -> bool {
        self.noted.lock().iter().any(|(path, noted)| content(path) != *noted)
    }
}
