//! The `fs` service. Tools reach files only through it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::splice;
use crate::agent::{Service, ToolError};
use crate::base::{Code, os};
use crate::sandbox::Policy;

/// The largest file that may be loaded into memory, which an edit requires.
pub(crate) const MAX_WHOLE_BYTES: u64 = 64 << 20;

/// A path with its links resolved.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub real: PathBuf,
    /// The path shown in tool results: relative if inside the workspace, so that results are the same in any checkout.
    pub shown: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Info {
    /// Changes whenever the file does.
    pub version: String,
    #[serde(rename = "type")]
    pub kind: FileKind,
    #[serde(default)]
    pub size: u64,
    /// How many other hard links the file has.
    #[serde(skip)]
    pub other_names: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FileKind {
    File,
    Directory,
    Other,
}

/// The precondition of a write: the file is absent, or is at a given version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub(crate) enum Expect {
    #[serde(rename = "createIfAbsent")]
    Nothing,
    #[serde(rename = "replaceIfVersion")]
    Version { version: String },
}

#[async_trait]
pub(crate) trait Fs: Send + Sync {
    async fn resolve(&self, path: &str, cwd: &Path) -> Result<Target, ToolError>;

    async fn stat(&self, target: &Target) -> Result<Option<Info>, ToolError>;

    /// Reading from the result may block.
    async fn open(&self, target: &Target, policy: &Policy) -> Result<Box<dyn Read + Send>, ToolError>;

    /// What a model is shown of a text file. A plugin's `fs` may decode or mask it, so it is never written back.
    async fn open_to_show(
        &self,
        target: &Target,
        policy: &Policy,
    ) -> Result<Box<dyn Read + Send>, ToolError> {
        self.open(target, policy).await
    }

    /// If not, a hash of what was shown says nothing about the file, and only its version does.
    fn shows_stored_bytes(&self) -> bool {
        true
    }

    /// Replaces the file atomically, and returns its new version.
    async fn write(
        &self,
        target: &Target,
        bytes: Vec<u8>,
        expect: Option<Expect>,
        policy: &Policy,
    ) -> Result<String, ToolError>;
}

impl Service for dyn Fs {
    const NAME: &'static str = "fs";
}

impl dyn Fs {
    /// Like `stat`, for something that must be a regular file if it is there at all.
    pub(crate) async fn stat_file(&self, target: &Target) -> Result<Option<Info>, ToolError> {
        let info = self.stat(target).await?;
        match info.as_ref().map(|info| info.kind) {
            None | Some(FileKind::File) => Ok(info),
            Some(FileKind::Directory) => Err(target.error(Code::FsNotRegularFile, "it is a folder")),
            Some(FileKind::Other) => Err(target.error(Code::FsNotRegularFile, "it is not a regular file")),
        }
    }

    pub(crate) async fn read_whole(&self, target: &Target, policy: &Policy) -> Result<Vec<u8>, ToolError> {
        Self::read_to_end(target, self.open(target, policy).await?).await
    }

    pub(crate) async fn read_to_show(&self, target: &Target, policy: &Policy) -> Result<Vec<u8>, ToolError> {
        Self::read_to_end(target, self.open_to_show(target, policy).await?).await
    }

    async fn read_to_end(target: &Target, reader: Box<dyn Read + Send>) -> Result<Vec<u8>, ToolError> {
        let bytes = target.blocking(|| {
            let mut bytes = Vec::new();
            reader.take(MAX_WHOLE_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
        });
        Some(bytes.await?)
            .filter(|bytes| bytes.len() as u64 <= MAX_WHOLE_BYTES)
            .ok_or_else(|| target.too_large())
    }
}

impl Target {
    /// `path` as tool results show it, with `/` on every system.
    pub(crate) fn name(path: &Path, cwd: &Path) -> String {
        match path.strip_prefix(cwd).unwrap_or(path) {
            name if name.as_os_str().is_empty() => ".".to_owned(),
            // Given back to a tool, a bare `~` would mean the home folder.
            name if name.starts_with("~") => format!("./{}", os::slashed(name)),
            name => os::slashed(name).into_owned(),
        }
    }

    pub(crate) fn check_readable(&self, policy: &Policy) -> Result<(), ToolError> {
        // Tools run in the qdsh process, so `/proc/*/environ` would expose its API keys.
        let is_environment = self.real.starts_with("/proc") && self.real.ends_with("environ");
        if policy.is_secret(&self.real) || is_environment {
            return Err(self.error(Code::FsSandboxDenied, "it holds keys, which tools may not read"));
        }
        Ok(())
    }

    /// Fails unless the file that was `found` meets the precondition `expect`.
    pub(crate) fn check(&self, expect: Option<&Expect>, found: Option<&Info>) -> Result<(), ToolError> {
        match (expect, found) {
            (None, _) | (Some(Expect::Nothing), None) => Ok(()),
            (Some(Expect::Version { version }), Some(info)) if *version == info.version => Ok(()),
            (Some(Expect::Version { .. }), _) => Err(self.stale()),
            (Some(Expect::Nothing), Some(_)) => {
                Err(self.error(Code::FsNotObserved, "file has not been read; read it, then retry"))
            }
        }
    }

    /// Replaces `old` with `new` in `file`, this target's content. Fails on no match, or on several without `all`.
    pub(crate) fn replaced(
        &self,
        file: &[u8],
        old: &str,
        new: &str,
        all: bool,
    ) -> Result<Vec<u8>, ToolError> {
        match Some(old).filter(|old| !old.is_empty()).map(|old| splice::replace(file, old, new)) {
            None | Some((_, 0)) => Err(self.error(Code::FsEditNotFound, "the text to replace was not found")),
            Some((_, matches)) if matches > 1 && !all => Err(self.error(
                Code::FsAmbiguousEdit,
                format!("the text to replace occurs {matches} times; include more of the lines around it, or replace all"),
            )),
            Some((after, _)) => Ok(after),
        }
    }

    pub(crate) fn error(&self, code: Code, cause: impl std::fmt::Display) -> ToolError {
        ToolError::new(code, format!("\"{}\": {cause}", self.shown))
    }

    pub(crate) fn not_found(&self) -> ToolError {
        let hint = match self.shown.contains(char::REPLACEMENT_CHARACTER) {
            true => "; only a command can reach a name that is not UTF-8, with * in place of \u{FFFD}",
            false => "",
        };
        self.error(Code::FsNotFound, format_args!("not found{hint}"))
    }

    pub(crate) fn not_text(&self) -> ToolError {
        self.error(
            Code::FsNotText,
            "it is binary or UTF-16, not UTF-8 text; use a command to read or change it",
        )
    }

    pub(crate) fn too_large(&self) -> ToolError {
        self.error(Code::FsTooLarge, format!("it is larger than {} MiB", MAX_WHOLE_BYTES >> 20))
    }

    pub(crate) fn stale(&self) -> ToolError {
        self.error(Code::FsStaleVersion, "file changed since it was read; read it again, then retry")
    }

    pub(crate) fn io_error(&self, error: &io::Error) -> ToolError {
        if let Some(limit) = crate::base::Failure::machine_limit(error) {
            return limit.into();
        }
        let code = match error.kind() {
            io::ErrorKind::NotFound => return self.not_found(),
            io::ErrorKind::NotADirectory => Code::FsNotDirectory,
            io::ErrorKind::PermissionDenied => Code::FsPermissionDenied,
            _ => Code::FsIoError,
        };
        self.error(code, error)
    }

    /// Runs blocking file I/O on the blocking thread pool.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Result<T, ToolError> {
        tokio::task::spawn_blocking(work)
            .await
            .unwrap_or_else(|error| Err(error.into()))
            .map_err(|error| self.io_error(&error))
    }
}
