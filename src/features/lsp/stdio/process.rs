//! A server's process: how it is confined, and what is known of its end.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::time::Duration;

use futures_util::StreamExt;
use tempfile::TempDir;
use tokio::process::{ChildStderr, ChildStdout};
use tokio_util::io::ReaderStream;
use tokio_util::task::AbortOnDropHandle;

use super::config::ServerConfig;
use crate::agent::Scope;
use crate::base::{Environment, os};
use crate::sandbox::{Exit, Launch, Mode, Policy, Stdin, Tree, decode_output, find_program};
use crate::services::shell::command_env;

/// Dropping it ends the server and all that it started.
pub(super) struct Process {
    tree: Tree,
    stderr: AbortOnDropHandle<VecDeque<u8>>,
    grace: Duration,
    _temp: TempDir,
}

impl Process {
    /// Starts the server in `policy.workspace`. It gets a temporary folder of its own, since it outlives the agent
    /// that first needed it.
    pub(super) fn start(
        config: &ServerConfig,
        mut policy: Policy,
        environment: &Environment,
        scope: &Scope,
    ) -> io::Result<(Self, Stdin, ChildStdout)> {
        let temp = TempDir::with_prefix_in("qdsh-", os::canonicalize(std::env::temp_dir())?)?;
        policy.temp = Some(temp.path().to_owned());
        let mut env = command_env(environment, scope, &policy);
        if policy.mode != Mode::DangerFullAccess {
            // The usual cache folder is not writable.
            env.push(("XDG_CACHE_HOME".into(), temp.path().into()));
        }
        env.extend(config.env.iter().map(|(name, value)| (name.into(), value.into())));
        let cwd = policy.workspace.clone();
        let program =
            find_program(config.command.as_ref(), &env, &cwd).map_err(|_| missing(&config.command))?;
        let (args, grace) = (config.args.iter().map(Into::into).collect(), config.kill_grace());
        let launch =
            Launch { program: program.into(), args, cwd, env, policy: Some(policy), pipe_stdin: true, grace };
        let mut tree = launch.spawn()?;
        let (stdin, stdout) =
            tree.stdin.take().zip(tree.stdout.take()).ok_or_else(|| io::Error::other("it has no pipes"))?;
        let stderr =
            AbortOnDropHandle::new(tokio::spawn(tail(tree.stderr.take(), config.max_stderr_bytes())));
        Ok((Self { tree, stderr, grace, _temp: temp }, stdin, stdout))
    }

    /// Ends the process, and appends its exit code and the end of its stderr to `cause`.
    pub(super) async fn end(mut self, cause: String) -> String {
        self.tree.terminate();
        let cause = match self.tree.wait().await {
            Err(error) => format!("{cause}: {error}"),
            Ok(Exit { code: Some(code @ 1..), .. }) => format!("{cause} (exit code {code})"),
            Ok(_) => cause,
        };
        // A process that escaped the tree could hold the pipe open.
        let stderr = tokio::time::timeout(self.grace, self.stderr).await.ok().and_then(Result::ok);
        match decode_output(stderr.unwrap_or_default().make_contiguous()).trim() {
            "" => cause,
            said => format!("{cause}; its stderr ends:\n{said}"),
        }
    }
}

fn missing(command: &str) -> io::Error {
    let place = if Path::new(command).components().count() > 1 { "a program" } else { "on the PATH" };
    let message =
        format!("`{command}` is not {place}; install it, or correct `command`, with its arguments in `args`");
    io::Error::new(io::ErrorKind::NotFound, message)
}

/// Reads all the time, since a full pipe would block the server.
async fn tail(stderr: Option<ChildStderr>, max_bytes: usize) -> VecDeque<u8> {
    let mut end = VecDeque::new();
    let Some(mut chunks) = stderr.map(ReaderStream::new) else { return end };
    while let Some(Ok(chunk)) = chunks.next().await {
        tracing::debug!(stderr = ?decode_output(&chunk));
        end.extend(chunk);
        end.drain(..end.len().saturating_sub(max_bytes));
    }
    end
}
