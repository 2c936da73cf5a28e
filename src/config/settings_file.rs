//! Edits values in the settings file. dsh and the user edit it too, so all other lines are preserved.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Settings;
use super::replace::{encoded_like, replace_file};
use super::settings_lines::set;
use super::write_lock::WriteLock;
use crate::base::{Home, Problem, SourceFile, decode, read_bytes};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    /// The keys that lead to the value.
    pub path: Vec<String>,
    /// Null removes it.
    pub value: Value,
}

pub(crate) struct SettingsFile {
    pub path: PathBuf,
}

impl SettingsFile {
    /// The settings file in use, or else the default one to create.
    pub(crate) fn of(home: &Home) -> Self {
        let [usual, ..] = home.settings();
        Self { path: Settings::path(home).unwrap_or(usual) }
    }

    /// The file as it would be after `edits`. Nothing is written yet.
    pub(crate) fn draft(self, edits: &[Edit]) -> Result<Draft, Problem> {
        let name = self.path.display().to_string();
        let original = self.bytes()?;
        let text = decode(&original).map_err(|error| self.failure(&error))?;
        let mut draft = Draft { source: SourceFile::embedded(&name, &text), file: self, original };
        for Edit { path, value } in edits {
            draft.set(path, Some(value).filter(|value| !value.is_null()))?;
        }
        Ok(draft)
    }

    fn bytes(&self) -> Result<Vec<u8>, Problem> {
        match read_bytes(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => read.map_err(|error| self.failure(&error)),
        }
    }

    fn failure(&self, error: &io::Error) -> Problem {
        Problem::new(format!("cannot change {}: {error}", self.path.display()))
    }
}

/// Edited settings that can be tried before they are written.
pub(crate) struct Draft {
    pub source: Arc<SourceFile>,
    file: SettingsFile,
    original: Vec<u8>,
}

impl Draft {
    /// Puts `value` at `path`, or with `None`, removes what is there.
    pub(crate) fn set(&mut self, path: &[String], value: Option<&Value>) -> Result<(), Problem> {
        self.source = SourceFile::embedded(&self.source.name, &set(&self.source, path, value)?);
        Ok(())
    }

    /// Identifies the content that the file had when it was read.
    pub(crate) fn version(&self) -> String {
        hex::encode(Sha256::digest(&self.original))
    }

    pub(crate) fn write(self) -> Result<(), Problem> {
        if self.write_if_current()? {
            return Ok(());
        }
        Err(Problem::new(format!("{} has just been changed", self.source.name)).fix("save again"))
    }

    /// Replaces the file, and keeps its line endings, byte order mark and permissions.
    /// Gives `false`, and writes nothing, if the file has changed since it was read.
    pub(crate) fn write_if_current(&self) -> Result<bool, Problem> {
        let Self { source, file, original } = self;
        let _lock = WriteLock::take(&file.path).map_err(|error| file.failure(&error))?;
        if file.bytes()? != *original {
            return Ok(false);
        }
        let permissions = file.path.metadata().map(|metadata| metadata.permissions());
        replace_file(&file.path, encoded_like(original, &source.text).as_bytes())
            .and_then(|()| permissions.map_or(Ok(()), |kept| fs::set_permissions(&file.path, kept)))
            .map_err(|error| file.failure(&error))?;
        Ok(true)
    }
}
