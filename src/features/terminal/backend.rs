//! The row that configures the local shell, for terminals and for the persistent `bash` and `pwsh`.

use std::ffi::OsString;
use std::io;
use std::num::{NonZeroU16, NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::pty::{Bounds, Timing};
use crate::agent::{Agent, Service};
use crate::features::{Feature, Mount};
use crate::sandbox::{Launch, Policy, PtySize};
use crate::services::shell::{Dialect, command_env, powershell};
use crate::services::terminals::Backend;

pub(super) const DEFAULT_BACKEND_TYPE: &str = "shell";

/// Windows counts rows and columns in signed numbers, and each cursor movement may cost that many blanks.
const MAX_SIDE: u16 = 10_000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Terminal {
    /// The name by which `terminal_open` or a persistent tool's row picks this one.
    backend_type: Option<String>,
    shell_dialect: Option<Dialect>,
    shell_path: Option<String>,
    /// The shell's arguments in a terminal.
    #[serde(default)]
    pub(super) shell_args: Vec<String>,
    /// The longest wait of a send; 30 seconds by default. Also the limit of a persistent tool whose row sets none.
    pub(super) timeout_ms: Option<NonZeroU64>,
    /// How long the shell has to end before it is killed.
    dispose_grace_ms: Option<u64>,
    rows: Option<NonZeroU16>,
    cols: Option<NonZeroU16>,
    scrollback_lines: Option<NonZeroUsize>,
    scrollback_max_bytes: Option<NonZeroUsize>,
    /// The most that one send or read returns.
    max_read_bytes: Option<NonZeroUsize>,
    /// How often a send checks whether the program wants input.
    poll_interval_ms: Option<NonZeroU64>,
    /// How long a send waits before it trusts Linux's word that a program reads input.
    exact_probe_after_ms: Option<NonZeroU64>,
    /// The silence after which a send returns.
    idle_silence_ms: Option<NonZeroU64>,
    /// Added to that silence when the prompt shows but the shell is not in the foreground.
    handoff_grace_ms: Option<u64>,
    /// Added to that silence when only the start of the prompt shows.
    prompt_tail_grace_ms: Option<u64>,
}

impl Service for Terminal {
    const NAME: &'static str = "terminals";
}

impl Feature for Terminal {
    const NAME: &'static str = "@deepseek-ai/dsh-terminal-bash";
    const PROVIDES: &'static [&'static str] = &["terminals"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let PtySize { rows, columns } = self.size();
        anyhow::ensure!(rows.max(columns) <= MAX_SIDE, "`rows` and `cols` can be at most {MAX_SIDE}");
        let row = Arc::new(self);
        at.scope.provide::<dyn Backend>(row.clone());
        at.scope.provide(row);
        Ok(())
    }
}

impl Terminal {
    pub(super) fn name(&self) -> &str {
        self.backend_type.as_deref().unwrap_or(DEFAULT_BACKEND_TYPE)
    }

    pub(super) fn serves(&self, name: &str, dialect: Dialect) -> bool {
        self.name() == name && self.dialect() == dialect
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.shell_dialect.unwrap_or_default()
    }

    pub(super) fn size(&self) -> PtySize {
        PtySize {
            rows: self.rows.map_or(40, NonZeroU16::get),
            columns: self.cols.map_or(160, NonZeroU16::get),
        }
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds {
            lines: self.scrollback_lines.map_or(10_000, NonZeroUsize::get),
            bytes: self.scrollback_max_bytes.map_or(4 << 20, NonZeroUsize::get),
            read_bytes: self.max_read_bytes.map_or(256 << 10, NonZeroUsize::get),
        }
    }

    pub(super) fn timing(&self) -> Timing {
        let millis =
            |set: Option<NonZeroU64>, usual| Duration::from_millis(set.map_or(usual, NonZeroU64::get));
        Timing {
            poll_interval: millis(self.poll_interval_ms, 50),
            probe_after: millis(self.exact_probe_after_ms, 150),
            idle_silence: millis(self.idle_silence_ms, 3000),
            handoff_grace: Duration::from_millis(self.handoff_grace_ms.unwrap_or(500)),
            prompt_tail_grace: Duration::from_millis(self.prompt_tail_grace_ms.unwrap_or(0)),
            timeout: millis(self.timeout_ms, 30_000),
        }
    }

    /// The persistent shell, which reads commands from a pipe.
    pub(super) fn launch(&self, agent: &Agent, policy: Policy) -> io::Result<Launch> {
        let program: OsString = match self.shell_path.as_deref().filter(|path| !path.is_empty()) {
            Some(path) => path.into(),
            None => self.dialect().find(&agent.host().env)?.into(),
        };
        let args = match self.dialect() {
            Dialect::Bash => vec!["--noprofile".into(), "--norc".into()],
            Dialect::Pwsh => powershell::read_stdin(),
        };
        Ok(Launch {
            program,
            args,
            cwd: agent.directory(),
            env: command_env(&agent.host().env, &agent.scope, &policy),
            policy: Some(policy),
            pipe_stdin: true,
            grace: Duration::from_millis(self.dispose_grace_ms.unwrap_or(3000)),
        })
    }
}
