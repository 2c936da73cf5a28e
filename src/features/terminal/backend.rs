//! The row that configures how the persistent bash is launched.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::{Agent, Service};
use crate::features::{Feature, Mount};
use crate::sandbox::Launch;
use crate::services::shell::command_env;

pub(super) const DEFAULT_BACKEND_TYPE: &str = "shell";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct TerminalBash {
    /// The name by which a tool's row picks this one.
    backend_type: Option<String>,
    #[expect(dead_code, reason = "it has one value; any other is refused")]
    shell_dialect: Option<Dialect>,
    shell_path: Option<String>,
    /// The limit on a command, where the tool's row sets none.
    pub(super) timeout_ms: Option<NonZeroU64>,
    /// How long the shell has between SIGTERM and SIGKILL.
    dispose_grace_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Dialect {
    Bash,
}

impl Service for TerminalBash {
    const NAME: &'static str = "terminals";
}

impl Feature for TerminalBash {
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

impl TerminalBash {
    pub(super) fn is_called(&self, name: &str) -> bool {
        self.backend_type.as_deref().unwrap_or(DEFAULT_BACKEND_TYPE) == name
    }

    pub(super) fn launch(&self, agent: &Agent) -> Launch {
        let policy = agent.policy(agent.mode());
        Launch {
            program: self.shell_path.as_deref().filter(|path| !path.is_empty()).unwrap_or("bash").into(),
            args: vec!["--noprofile".into(), "--norc".into()],
            cwd: agent.directory(),
            env: command_env(&agent.host().env, &agent.scope, &policy),
            policy: Some(policy),
            pipe_stdin: true,
            grace: Duration::from_millis(self.dispose_grace_ms.unwrap_or(3000)),
        }
    }
}
