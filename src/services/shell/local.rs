//! Runs commands with this machine's bash, through the launcher.

use std::ffi::OsString;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Semaphore;

use super::{Command, Ended, Shell, ShellLimits, Streams};
use crate::agent::{Scope, Service, ToolError};
use crate::base::{Code, Environment, Failure};
use crate::sandbox::{self, Launch, Mode, Policy};

/// Environment variables that keep programs from waiting for a person. A command has no terminal and no input, so
/// these are mostly for programs that would open a window instead.
const NON_INTERACTIVE_ENV: &[(&str, &str)] = &[
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    // git's own text is accepted, so that a merge or `rebase --continue` goes through.
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // An empty value also overrides `core.askPass`.
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("GH_PROMPT_DISABLED", "1"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("SUDO_ASKPASS", "/usr/bin/false"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("APT_LISTCHANGES_FRONTEND", "none"),
    ("PIP_NO_INPUT", "1"),
];

/// These name the user's terminal, or an editor that takes precedence over `EDITOR`.
const INTERACTIVE_ENV: [&str; 8] = [
    "GPG_TTY",
    "SSH_TTY",
    "GH_EDITOR",
    "HGEDITOR",
    "KUBE_EDITOR",
    "SUDO_EDITOR",
    "SVN_EDITOR",
    "SYSTEMD_EDITOR",
];

/// The name of a variable that holds a provider's API key, so that commands do not inherit it.
#[derive(Clone)]
pub(crate) struct KeyName(pub String);

/// qdsh's own environment with API keys removed.
pub(crate) fn keyless_env(env: &Environment, scope: &Scope) -> Vec<(OsString, OsString)> {
    let keys: Vec<_> = scope.all().into_iter().map(|KeyName(name)| name).collect();
    let mut vars = sandbox::scrub(env.inherited(), &keys);
    vars.push(("DSH_HOME".into(), env.home.root().into()));
    vars
}

/// The environment of a model's commands.
pub(crate) fn command_env(env: &Environment, scope: &Scope, policy: &Policy) -> Vec<(OsString, OsString)> {
    let mut vars = keyless_env(env, scope);
    vars.retain(|(name, _)| !INTERACTIVE_ENV.iter().any(|interactive| name == interactive));
    vars.extend(NON_INTERACTIVE_ENV.iter().map(|(name, value)| (name.into(), value.into())));
    if policy.mode != Mode::DangerFullAccess {
        vars.extend(policy.temp.iter().map(|temp| ("TMPDIR".into(), temp.into())));
    }
    vars
}

pub(crate) fn cannot_run(error: io::Error) -> ToolError {
    let failed = || ToolError::new(Code::ShellFailed, format!("cannot run the command: {error}"));
    Failure::machine_limit_on_spawn(&error).map_or_else(failed, ToolError::from)
}

pub(crate) struct LocalBash {
    pub limits: ShellLimits,
    pub grace: Duration,
    pub slots: Semaphore,
    pub env: Arc<Environment>,
    pub scope: Scope,
}

impl Service for LocalBash {
    const NAME: &'static str = <dyn Shell>::NAME;
}

impl LocalBash {
    fn launch(&self, Command { script, cwd, policy, env: added, .. }: Command) -> Launch {
        let mut env = command_env(&self.env, &self.scope, &policy);
        env.extend(added.into_iter().map(|(name, value)| (name.into(), value.into())));
        let args = vec!["-c".into(), script.into()];
        Launch {
            program: "bash".into(),
            args,
            cwd,
            env,
            policy: Some(policy),
            pipe_stdin: false,
            grace: self.grace,
        }
    }
}

#[async_trait]
impl Shell for LocalBash {
    async fn limits(&self) -> Result<ShellLimits, ToolError> {
        Ok(self.limits)
    }

    async fn run(&self, command: Command, streams: &Streams) -> Result<Ended, ToolError> {
        let timeout = command.timeout;
        let _slot = if timeout.is_some() { self.slots.acquire().await.ok() } else { None };
        let mut tree = self.launch(command).spawn().map_err(cannot_run)?;
        let (stdout, stderr) = (tree.stdout.take(), tree.stderr.take());
        let ended = async {
            if let Ok(exit) = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), tree.wait()).await {
                return Ok(Ended { exit: exit?, timed_out: false });
            }
            tree.terminate();
            Ok(Ended { exit: tree.wait().await?, timed_out: true })
        };
        let drained = async {
            tokio::join!(streams.stdout.fill_from(stdout), streams.stderr.fill_from(stderr));
            Ok(())
        };
        tokio::try_join!(ended, drained).map(|(ended, ())| ended).map_err(cannot_run)
    }
}
