//! Runs a profile's `credential_process`.

use std::ffi::OsString;
use std::process::{Output, Stdio};
use std::time::Duration;
use std::{fmt, io};

use reqsign_core::{CommandExecute, CommandOutput, Error, Result};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::base::os;
use crate::sandbox;

/// Long enough for a command that has the user confirm on a phone or in a browser.
const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

/// Holds the variables that qdsh was started with. The command is the user's own, so it gets them all.
pub(super) struct Commands(pub Vec<(OsString, OsString)>);

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Commands")
    }
}

impl Commands {
    async fn run(&self, program: &str, args: &[&str]) -> io::Result<Output> {
        // It runs outside the sandbox, so a relative path must not find a file that an agent wrote in the workspace.
        let home = os::home_dir().unwrap_or_else(|| "/".into());
        // Windows itself finds no `.cmd` file by its bare name, and starts a relative path at qdsh's own folder.
        let program = if os::WINDOWS {
            sandbox::find_program(program.as_ref(), &self.0, &home)?
        } else {
            program.into()
        };
        let mut command = tokio::process::Command::new(program);
        command.current_dir(home).args(args).env_clear().envs(self.0.clone()).kill_on_drop(true);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        sandbox::end_with_qdsh(&child)?;
        let (stdout, stderr) = (read(child.stdout.take()), read(child.stderr.take()));
        let (stdout, stderr, status) = tokio::try_join!(stdout, stderr, child.wait())?;
        Ok(Output { status, stdout, stderr })
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.expect("it is piped").take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes).await?;
    if bytes.len() as u64 > MAX_OUTPUT_BYTES {
        return Err(io::Error::other(format!(
            "it printed more than the limit of {} MiB",
            MAX_OUTPUT_BYTES >> 20
        )));
    }
    Ok(bytes)
}

impl CommandExecute for Commands {
    async fn command_execute<'a>(&'a self, program: &'a str, args: &'a [&'a str]) -> Result<CommandOutput> {
        let output = tokio::time::timeout(TIMEOUT, self.run(program, args))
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
