//! Runs commands with this machine's bash, through the launcher.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Semaphore;

use super::{Command, Ended, Shell, ShellLimits, Streams};
use crate::agent::{Scope, Service, ToolError};
use crate::base::{Code, Environment};
use crate::sandbox::{self, Launch, Mode, Policy};

/// Environment variables that turn off pagers, password prompts and colours.
const NON_INTERACTIVE_ENV: [(&str, &str); 5] = [
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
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
    vars.extend(NON_INTERACTIVE_ENV.map(|(name, value)| (name.into(), value.into())));
    if policy.mode != Mode::DangerFullAccess {
        vars.extend(policy.temp.iter().map(|temp| ("TMPDIR".into(), temp.into())));
    }
    vars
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
        let failed = |error| ToolError::new(Code::ShellFailed, format!("cannot run the command: {error}"));
        let mut tree = self.launch(command).spawn().map_err(failed)?;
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
        tokio::try_join!(ended, drained).map(|(ended, ())| ended).map_err(failed)
    }
}
