//! The `shell` service. Tools run commands only through it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;

use super::{Capture, Dialect};
use crate::agent::{Agent, Call, Service, ToolError};
use crate::base::{Failure, os};
use crate::sandbox::{Exit, Policy};

/// What is trimmed from the end of output that a model reads.
pub(crate) const LINE_END: &[char] = if os::WINDOWS { &['\r', '\n'] } else { &['\n'] };

pub(crate) struct Command {
    pub agent: Weak<Agent>,
    pub script: String,
    pub dialect: Dialect,
    pub form: Form,
    pub cwd: PathBuf,
    /// Added to the usual environment.
    pub env: BTreeMap<String, String>,
    /// `None` means no timeout, and also exempts the command from the concurrency limit.
    pub timeout: Option<Duration>,
    pub policy: Policy,
}

/// Where a command's script comes from, which decides how it is run. A plugin's shell gets only the script.
#[derive(Clone)]
pub(crate) enum Form {
    /// A model or a plugin, which was told the dialect. No other shell may stand in.
    Tool,
    /// The user, in a chat. On a Windows with no PowerShell, cmd.exe runs it.
    User,
    /// A workflow. As for `User`, but PowerShell stops at the first statement that fails.
    Workflow,
    /// These words, which the script only quotes.
    Arguments(Vec<String>),
}

/// Adds to the environment of the command that a call runs.
#[async_trait]
pub(crate) trait Variables: Send + Sync {
    async fn of(&self, call: &Arc<Call>) -> Result<BTreeMap<String, String>, Failure>;
}

pub(crate) struct Streams {
    pub stdout: Capture,
    pub stderr: Capture,
}

impl Streams {
    pub(crate) fn recent(&self) -> [String; 2] {
        [self.stdout.recent(), self.stderr.recent()]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Ended {
    pub exit: Exit,
    pub timed_out: bool,
}

impl Ended {
    /// Why the command did not succeed, for the user.
    pub(crate) fn failure(self) -> Option<String> {
        match self.exit {
            _ if self.timed_out => Some("timed out".to_owned()),
            Exit { signal: Some(signal), .. } => Some(format!("killed by signal: {signal}")),
            Exit { code, .. } => code.filter(|code| *code != 0).map(|code| format!("exit code: {code}")),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ShellLimits {
    pub timeout: Duration,
    pub max_timeout: Duration,
    /// How much of each stream is kept.
    pub output_bytes: usize,
}

impl Default for ShellLimits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(120),
            max_timeout: Duration::from_secs(600),
            output_bytes: 64_000,
        }
    }
}

#[async_trait]
pub(crate) trait Shell: Send + Sync {
    async fn limits(&self) -> Result<ShellLimits, ToolError>;

    /// Output reaches `streams` as it comes. Dropping the future ends the command and all that it started.
    async fn run(&self, command: Command, streams: &Streams) -> Result<Ended, ToolError>;
}

impl Service for dyn Shell {
    const NAME: &'static str = "shell";
}
