//! The row that configures how the persistent shell is launched.

use std::io;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::{Agent, Service};
use crate::features::{Feature, Mount};
use crate::sandbox::{Launch, Policy};
use crate::services::shell::{Dialect, command_env, powershell};

pub(super) const DEFAULT_BACKEND_TYPE: &str = "shell";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Terminal {
    /// The name by which a tool's row picks this one.
    backend_type: Option<String>,
    shell_dialect: Option<Dialect>,
    shell_path: Option<String>,
    /// The limit on a command, where the tool's row sets none.
    pub(super) timeout_ms: Option<NonZeroU64>,
    /// How long the shell has between SIGTERM and SIGKILL.
    dispose_grace_ms: Option<u64>,
}

impl Service for Terminal {
    const NAME: &'static str = "terminals";
}

impl Feature for Terminal {
    const NAME: &'static str = "@deepseek-ai/dsh-terminal-bash";
    const PROVIDES: &'static [&'static str] = &["terminals"];
    // These configure dsh's pseudo-terminal and how it detects a command's end. qdsh uses pipes instead.
    const UNUSED: &'static [&'static str] = &[
        "shellArgs",
        "rows",
        "cols",
        "scrollbackLines",
        "scrollbackMaxBytes",
        "maxReadBytes",
        "pollIntervalMs",
        "exactProbeAfterMs",
        "idleSilenceMs",
        "handoffGraceMs",
    ];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.provide(Arc::new(self));
        Ok(())
    }
}

impl Terminal {
    pub(super) fn serves(&self, name: &str, dialect: Dialect) -> bool {
        self.backend_type.as_deref().unwrap_or(DEFAULT_BACKEND_TYPE) == name && self.dialect() == dialect
    }

    fn dialect(&self) -> Dialect {
        self.shell_dialect.unwrap_or_default()
    }

    pub(super) fn launch(&self, agent: &Agent, policy: Policy) -> io::Result<Launch> {
        let program = match self.shell_path.as_deref().filter(|path| !path.is_empty()) {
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
