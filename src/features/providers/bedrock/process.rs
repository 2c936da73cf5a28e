//! Runs a profile's `credential_process`.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use reqsign_core::{CommandExecute, CommandOutput, Error, Result};

use crate::base::os;

/// Long enough for a command that has the user confirm on a phone or in a browser.
const TIMEOUT: Duration = Duration::from_secs(120);

/// Holds the variables that qdsh was started with. The command is the user's own, so it gets them all.
pub(super) struct Commands(pub Vec<(OsString, OsString)>);

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Commands")
    }
}

impl Commands {
    /// Windows itself finds no `.cmd` file by its bare name, and starts a relative path at qdsh's own folder.
    fn locate(&self, program: &str, folder: &Path) -> Result<PathBuf> {
        if !os::WINDOWS {
            return Ok(program.into());
        }
        let path = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, value)| value);
        which::which_in(program, path, folder)
            .map_err(|error| Error::unexpected(format!("cannot run `{program}`: {error}")))
    }
}

impl CommandExecute for Commands {
    async fn command_execute<'a>(&'a self, program: &'a str, args: &'a [&'a str]) -> Result<CommandOutput> {
        // It runs outside the sandbox, so a relative path must not find a file that an agent wrote in the workspace.
        let home = os::home_dir().unwrap_or_else(|| "/".into());
        let mut command = tokio::process::Command::new(self.locate(program, &home)?);
        command.current_dir(home);
        command.args(args).env_clear().envs(self.0.clone()).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(TIMEOUT, command.output())
            .await
            .map_err(|_| Error::unexpected(format!("`{program}` did not finish in {TIMEOUT:?}")))?
            .map_err(|error| Error::unexpected(format!("cannot run `{program}`: {error}")))?;
        Ok(CommandOutput {
            status: output.status.code().unwrap_or(-1),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }
}
