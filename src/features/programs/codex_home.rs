//! A private home for Codex in the sandbox. Codex does not start unless it can write its home, and a model that could
//! write the real one could plant a program for the user's next Codex session to run.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use super::command::Command;
use crate::agent::Agent;
use crate::base::blocking::off_thread;
use crate::base::{os, read_bytes};
use crate::sandbox::{self, Mode};

const VARIABLE: &str = "CODEX_HOME";
const SIGN_IN: &str = "auth.json";
/// The files that are copied, by the end of their names. The others are logs and databases.
const SETTINGS: [&str; 4] = [".toml", ".md", ".json", ".env"];
/// The folders that are linked, and so stay read-only.
const FOLDERS: [&str; 4] = ["agents", "plugins", "rules", "skills"];

/// `None` if Codex may write its real home.
pub(super) async fn private_copy(
    command: &Command,
    agent: &Agent,
    mode: Mode,
) -> io::Result<Option<(&'static str, TempDir)>> {
    let named =
        command.env.get(VARIABLE).map(PathBuf::from).or_else(|| env::var_os(VARIABLE).map(Into::into));
    let real = named.unwrap_or_else(|| os::home_dir().unwrap_or_default().join(".codex"));
    let real = sandbox::resolve(&agent.host().env.cwd.join(real));
    if mode == Mode::DangerFullAccess || command.writable.iter().any(|folder| os::is_within(&real, folder)) {
        return Ok(None);
    }
    off_thread(move || {
        let home = os::temp_folder()?;
        copy_settings(&real, home.path()).map_err(|error| {
            io::Error::other(format!("cannot copy the settings in {}: {error}", real.display()))
        })?;
        Ok(Some((VARIABLE, home)))
    })
    .await
}

fn copy_settings(real: &Path, copy: &Path) -> io::Result<()> {
    let entries = match fs::read_dir(real) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries?,
    };
    for entry in entries {
        let entry = entry?;
        let (from, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if from.is_dir() && FOLDERS.contains(&name.as_str()) {
            os::link_folder(&from, &copy.join(&name))?;
        } else if from.is_file() && SETTINGS.iter().any(|end| name.ends_with(end)) {
            let content = read_bytes(&from)?;
            let content = if name == SIGN_IN { without_refresh_token(&content)? } else { content };
            os::create_private(&copy.join(&name))?.write_all(&content)?;
        }
    }
    Ok(())
}

/// A refresh token works once. If the copy used it, the user would be signed out.
fn without_refresh_token(sign_in: &[u8]) -> io::Result<Vec<u8>> {
    let mut sign_in: Value = serde_json::from_slice(sign_in)?;
    if let Some(token) = sign_in.pointer_mut("/tokens/refresh_token") {
        *token = "".into();
    }
    Ok(sign_in.to_string().into_bytes())
}
