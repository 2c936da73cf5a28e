//! Runs commands on this machine, through the launcher.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use super::invocation::Invocation;
use super::{Command, Dialect, Ended, Shell, ShellLimits, Streams, command_env};
use crate::agent::{Scope, Service, ToolError};
use crate::base::{Code, Environment, Failure, os};
use crate::sandbox::{Exit, Launch, Tree};

/// What a Unix shell exits with when it cannot find a program.
const NOT_FOUND: Exit = Exit { code: Some(127), signal: None };

/// How long output is still read once a command has ended. On macOS a daemon can leave the tree and keep its pipes.
const MAX_DRAIN: Duration =
    if matches!(os::SYSTEM, os::System::MacOs) { Duration::from_secs(1) } else { Duration::MAX };

pub(crate) fn cannot_run(error: io::Error) -> ToolError {
    let failed = || ToolError::new(Code::ShellFailed, format!("cannot run the command: {error}"));
    Failure::machine_limit_on_spawn(&error).map_or_else(failed, ToolError::from)
}

/// It runs either dialect.
pub(crate) struct LocalShell {
    /// For a command that does not come from a tool.
    pub dialect: Dialect,
    pub pwsh_path: Option<PathBuf>,
    pub limits: ShellLimits,
    pub grace: Duration,
    pub slots: Semaphore,
    pub env: Arc<Environment>,
    pub scope: Scope,
}

impl Service for LocalShell {
    const NAME: &'static str = <dyn Shell>::NAME;
}

impl LocalShell {
    fn spawn(&self, command: Command, pipe_stdin: bool) -> io::Result<Tree> {
        let Command { script, dialect, form, cwd, policy, env: added, .. } = command;
        let Invocation { program, args, is_verbatim } = self.invocation(&script, dialect, &form)?;
        let mut env = command_env(&self.env, &self.scope, &policy);
        env.extend(added.into_iter().map(|(name, value)| (name.into(), value.into())));
        let launch = Launch { program, args, cwd, env, policy: Some(policy), pipe_stdin, grace: self.grace };
        if is_verbatim { launch.spawn_verbatim() } else { launch.spawn() }
    }

    /// Dropping the future ends the command and all that it started.
    pub(crate) async fn run_to_end(
        &self,
        command: Command,
        input: Option<&str>,
        streams: &Streams,
    ) -> io::Result<Ended> {
        let timeout = command.timeout;
        let _slot = if timeout.is_some() { self.slots.acquire().await.ok() } else { None };
        let mut tree = self.spawn(command, input.is_some())?;
        let (stdin, stdout, stderr) = (tree.stdin.take(), tree.stdout.take(), tree.stderr.take());
        let _feeder = stdin.zip(input.map(str::to_owned)).map(|(mut stdin, input)| {
            AbortOnDropHandle::new(tokio::spawn(async move {
                // A command need not read its input.
                let _ = stdin.write_all(input.as_bytes()).await;
                let _ = stdin.flush().await;
            }))
        });
        let ended = async {
            if let Ok(exit) = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), tree.wait()).await {
                return exit.map(|exit| Ended { exit, timed_out: false });
            }
            tree.terminate();
            tree.wait().await.map(|exit| Ended { exit, timed_out: true })
        };
        let drained =
            async { tokio::join!(streams.stdout.fill_from(stdout), streams.stderr.fill_from(stderr)) };
        tokio::pin!(ended, drained);
        let ended = tokio::select! {
            ended = &mut ended => ended?,
            _ = &mut drained => return ended.await,
        };
        let _ = tokio::time::timeout(MAX_DRAIN, drained).await;
        Ok(ended)
    }
}

#[async_trait]
impl Shell for LocalShell {
    async fn limits(&self) -> Result<ShellLimits, ToolError> {
        Ok(self.limits)
    }

    async fn run(&self, command: Command, streams: &Streams) -> Result<Ended, ToolError> {
        let is_direct = command.form.direct_arguments(command.dialect).is_some();
        match self.run_to_end(command, None, streams).await {
            // As through a shell, a missing program is a command that fails.
            Err(error) if is_direct && error.kind() == ErrorKind::NotFound => {
                streams.stderr.push(format!("{error}\n").as_bytes());
                Ok(Ended { exit: NOT_FOUND, timed_out: false })
            }
            ended => ended.map_err(cannot_run),
        }
    }
}
