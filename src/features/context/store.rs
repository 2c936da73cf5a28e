//! Stores spilled tool results. Each file is named by a hash of its content, so the same result gives the same
//! model request in every run.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::{Arc, Once};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::agent::Service;
use crate::features::{Feature, Mount};

/// Cleanup deletes only files with this prefix, since the folder may also hold the user's files.
const PREFIX: &str = "qdsh-spill-";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct LocalSpill {
    /// By default `qdsh/spill` in the home.
    root: Option<PathBuf>,
    /// Older files are deleted; 0 keeps them. By default 30.
    cleanup_period_days: Option<u32>,
}

impl Feature for LocalSpill {
    const NAME: &'static str = "@deepseek-ai/dsh-spill-local";
    const PROVIDES: &'static [&'static str] = &[SpillStore::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let root = self.root.unwrap_or_else(|| at.host.env.home.state().join("spill"));
        let days = u64::from(self.cleanup_period_days.unwrap_or(30));
        at.scope.provide(Arc::new(SpillStore {
            root: std::path::absolute(root)?,
            lifetime: (days > 0).then(|| Duration::from_secs(days * 86_400)),
            swept: Once::new(),
        }));
        Ok(())
    }
}

pub(crate) struct SpillStore {
    root: PathBuf,
    lifetime: Option<Duration>,
    swept: Once,
}

impl Service for SpillStore {
    const NAME: &'static str = "spillStore";
}

impl SpillStore {
    pub(crate) fn create(&self) -> io::Result<SpillFile> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.root)?;
        self.swept.call_once(|| self.sweep());
        Ok(SpillFile { file: NamedTempFile::with_prefix_in(PREFIX, &self.root)?, hash: Sha256::new() })
    }

    pub(crate) async fn save(self: Arc<Self>, text: String) -> io::Result<PathBuf> {
        let write = move || {
            let mut file = self.create()?;
            file.append(text.as_bytes())?;
            file.finish()
        };
        tokio::task::spawn_blocking(write).await?
    }

    /// Deletes expired files. One that cannot be deleted is left for the next process.
    fn sweep(&self) {
        let Some(lifetime) = self.lifetime else { return };
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
            if age > Some(lifetime) && entry.file_name().to_string_lossy().starts_with(PREFIX) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// A file being written. Dropping it unfinished deletes it.
pub(crate) struct SpillFile {
    file: NamedTempFile,
    hash: Sha256,
}

impl SpillFile {
    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.update(bytes);
        self.file.write_all(bytes)
    }

    /// Appends `bytes`, or discards the whole file if that fails, since a file with a gap would mislead.
    pub(crate) fn extended(mut self, bytes: &[u8]) -> Option<Self> {
        self.append(bytes).ok().map(|()| self)
    }

    pub(crate) fn finish(self) -> io::Result<PathBuf> {
        let name: String = self.hash.finalize().iter().take(12).map(|byte| format!("{byte:02x}")).collect();
        let path = self.file.path().with_file_name(format!("{PREFIX}{name}.txt"));
        self.file.persist(&path)?;
        Ok(path)
    }
}
