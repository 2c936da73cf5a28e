//! A server's process: how it is confined, and what is known of its end.

use std::io;
use std::path::Path;

use tempfile::TempDir;
use tokio::process::ChildStdout;

use super::config::ServerConfig;
use crate::agent::Scope;
use crate::base::{Environment, expand_tilde, os};
use crate::sandbox::{Launch, Mode, Policy, Stdin, find_program};
use crate::services::shell::{PipedChild, command_env};

/// Dropping it ends the server and all that it started.
pub(super) struct Process {
    child: PipedChild,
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
        let temp = os::temp_folder()?;
        policy.temp = Some(temp.path().to_owned());
        let mut env = command_env(environment, scope, &policy);
        if policy.mode != Mode::DangerFullAccess {
            // The usual cache folder is not writable.
            env.push(("XDG_CACHE_HOME".into(), temp.path().into()));
        }
        env.extend(config.env.iter().map(|(name, value)| (name.into(), value.into())));
        let (command, cwd) = (expand_tilde(config.command.as_ref()), policy.workspace.clone());
        let program = find_program(command.as_os_str(), &env, &cwd).map_err(|_| missing(&config.command))?;
        let (args, grace) = (config.args.iter().map(Into::into).collect(), config.kill_grace());
        let launch =
            Launch { program: program.into(), args, cwd, env, policy: Some(policy), pipe_stdin: true, grace };
        let (child, stdin, stdout) =
            PipedChild::start(launch, config.max_stderr_bytes(), |stderr| tracing::debug!(?stderr))?;
        Ok((Self { child, _temp: temp }, stdin, stdout))
    }

    /// Ends the process, and appends its exit code and the end of its stderr to `cause`.
    pub(super) async fn end(mut self, cause: String) -> String {
        self.child.explain(&cause).await.unwrap_or_else(|error| format!("{cause}: {error}"))
    }
}

fn missing(command: &str) -> io::Error {
    let place = if Path::new(command).components().count() > 1 { "a program" } else { "on the PATH" };
    let message =
        format!("`{command}` is not {place}; install it, or correct `command`, with its arguments in `args`");
    io::Error::new(io::ErrorKind::NotFound, message)
}
