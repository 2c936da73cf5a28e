//! Hashes of the files that a harness was built from, to detect edits.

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
use crate::base::read_text;
use crate::config::LiveEdit;

/// `None` for a file that is absent or cannot be read.
type Content = Option<[u8; 32]>;

fn digest(text: &str) -> Content {
    Some(Sha256::digest(text).into())
}

fn content(path: &Path) -> Content {
    // A pipe, as from `--patch <(...)`, cannot be read again.
    digest(&path.is_file().then(|| read_text(path))?.ok()?)
}

/// A file is hashed before it is read, or from the text that was read, so that a concurrent edit is never missed.
pub(super) struct InputFiles {
    noted: Mutex<BTreeMap<PathBuf, Content>>,
    since: SystemTime,
}

impl Default for InputFiles {
    fn default() -> Self {
        Self { noted: Mutex::default(), since: SystemTime::now() }
    }
}

impl InputFiles {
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

    /// Records the files in the preset's folder, two levels deep, since an expression may read a prompt from one.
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

    /// Imported modules are only known after they were read. One modified since the harness was created may differ
    /// from what was loaded, so it is recorded as changed.
    pub(super) fn note_modules(&self, modules: Vec<PathBuf>) {
        for path in modules {
            let written = path.metadata().and_then(|metadata| metadata.modified());
            match written.is_ok_and(|time| !(self.since..SystemTime::now()).contains(&time)) {
                true => self.note(&path),
                false => self.note_text(&path, ""),
            }
        }
    }

    /// Plugins need no restart for settings that they changed themselves.
    pub(super) fn accept(&self, settings: &Path, LiveEdit { before, after }: &LiveEdit) {
        if let Some(noted) = self.noted.lock().get_mut(settings)
            && noted.or_else(|| digest("")) == digest(before)
        {
            *noted = digest(after);
        }
    }

    pub(super) fn have_changed(&self) -> bool {
        self.noted.lock().iter().any(|(path, noted)| content(path) != *noted)
    }
}
