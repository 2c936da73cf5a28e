//! The file that holds the tokens of Codex. Messages about it never quote it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::FIX;
use crate::base::{Code, Failure, Home, os, read_text};
use crate::config::replace_file;
use crate::features::providers::token::Token;

const VERSION: u64 = 1;
/// Longer than a request to the token server can take.
const LOCK_TIMEOUT: Duration = Duration::from_secs(45);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Login {
    /// The server that issued the tokens, and the only one that is sent the refresh token.
    pub issuer: String,
    pub account_id: String,
    pub access: Token,
    pub refresh_token: String,
}

#[derive(Clone)]
pub(crate) struct Store {
    pub path: PathBuf,
    /// A file of its own, since each write replaces the other.
    lock_path: PathBuf,
}

/// The right to change the file, which one process has at a time.
pub(super) struct Lock<'a> {
    store: &'a Store,
    file: File,
}

impl Store {
    pub(crate) fn new(home: &Home) -> Self {
        Self { path: home.codex_tokens(), lock_path: home.state().join("codex.lock") }
    }

    pub(super) fn read(&self) -> Result<Option<Login>, Failure> {
        let unusable = |cause: String| {
            Failure::new(
                Code::InvalidCredential,
                format!("cannot use {}: {cause}. {FIX}", self.path.display()),
            )
        };
        let text = match read_text(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| unusable(error.to_string()))?,
        };
        let json: Value = serde_json::from_str(&text).unwrap_or_default();
        match json["version"].as_u64() {
            Some(version) if version != VERSION => {
                Err(unusable(format!("it has version {version}, and this qdsh reads only version {VERSION}")))
            }
            _ => Login::deserialize(&json["login"]).map(Some).map_err(|_| unusable("it is damaged".into())),
        }
    }

    /// Returns whether there were tokens.
    pub(crate) async fn remove(&self) -> Result<bool, Failure> {
        // Without the lock, a refresh that is under way would bring the file back.
        let _lock = self.lock().await?;
        match os::remove_link(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(|error| self.unchangeable(&error)),
        }
    }

    pub(super) async fn lock(&self) -> Result<Lock<'_>, Failure> {
        let failed = |error: io::Error| {
            Failure::new(Code::Storage, format!("cannot lock {}: {error}", self.lock_path.display()))
        };
        self.lock_path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        let file =
            File::options().read(true).append(true).create(true).open(&self.lock_path).map_err(failed)?;
        let deadline = Instant::now() + LOCK_TIMEOUT;
        loop {
            match os::try_lock(&file) {
                Ok(()) => return Ok(Lock { store: self, file }),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
                Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                    let message = format!("another process keeps {} locked", self.lock_path.display());
                    return Err(Failure::new(Code::Timeout, message));
                }
                Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(20)).await,
            }
        }
    }

    fn unchangeable(&self, error: &io::Error) -> Failure {
        Failure::new(Code::Storage, format!("cannot change {}: {error}", self.path.display()))
    }
}

impl Lock<'_> {
    pub(super) fn write(&self, login: &Login) -> Result<(), Failure> {
        let text = format!("{:#}\n", json!({ "version": VERSION, "login": login }));
        replace_file(&self.store.path, text.as_bytes()).map_err(|error| self.store.unchangeable(&error))
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Closing alone would leave it locked while a process that is being spawned has a copy of the descriptor.
        let _ = os::unlock(&self.file);
    }
}
