//! The rows that mount this machine's shells as the `shell` service.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::base::os;
use crate::features::{Feature, Mount};
use crate::services::shell::{Dialect, LocalShell, Shell, ShellLimits};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ShellConfig {
    timeout_ms: Option<NonZeroU64>,
    max_timeout_ms: Option<NonZeroU64>,
    max_output_bytes: Option<NonZeroUsize>,
    /// How long a command has between SIGTERM and SIGKILL.
    grace_ms: Option<u64>,
    /// Foreground commands at once, over all agents. By default twice the cores, and at least 8.
    max_concurrent: Option<NonZeroUsize>,
    /// The PowerShell to run, in place of the one that is found.
    pwsh_path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct LocalBash(ShellConfig);

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct LocalPwsh(ShellConfig);

impl Feature for LocalBash {
    const NAME: &'static str = "@deepseek-ai/dsh-bash-sandbox";
    const UNUSED: &'static [&'static str] = &["cwd", "maxSpillBytes"];
    const PROVIDES: &'static [&'static str] = &["shell"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        self.0.provide(at, Dialect::Bash);
        Ok(())
    }
}

impl Feature for LocalPwsh {
    const NAME: &'static str = "@deepseek-ai/dsh-pwsh-sandbox";
    const UNUSED: &'static [&'static str] = LocalBash::UNUSED;
    const PROVIDES: &'static [&'static str] = &["shell"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        // Checks and plugins write their commands for the system's own shell, so PowerShell must not displace it.
        if !os::WINDOWS
            && at.scope.own::<Arc<LocalShell>>().iter().any(|shell| shell.dialect == Dialect::Bash)
        {
            at.host.env.warnings.warn(
                "the row `pwsh-sandbox` has no effect while `bash-sandbox` is enabled; disable one of them",
            );
        } else {
            self.0.provide(at, Dialect::Pwsh);
        }
        Ok(())
    }
}

impl ShellConfig {
    fn provide(self, at: &Mount<'_>, dialect: Dialect) {
        let usual = ShellLimits::default();
        let millis = |ms: NonZeroU64| Duration::from_millis(ms.get());
        let limits = ShellLimits {
            timeout: self.timeout_ms.map_or(usual.timeout, millis),
            max_timeout: self.max_timeout_ms.map_or(usual.max_timeout, millis),
            output_bytes: self.max_output_bytes.map_or(usual.output_bytes, NonZeroUsize::get),
        };
        let by_cores = || std::thread::available_parallelism().map_or(0, |cores| cores.get() * 2).max(8);
        let slots = self.max_concurrent.map_or_else(by_cores, NonZeroUsize::get).min(Semaphore::MAX_PERMITS);
        let shell = Arc::new(LocalShell {
            dialect,
            pwsh_path: self.pwsh_path.filter(|path| !path.is_empty()).map(PathBuf::from),
            limits,
            grace: Duration::from_millis(self.grace_ms.unwrap_or(3000)),
            slots: Semaphore::new(slots),
            env: at.host.env.clone(),
            scope: at.scope.clone(),
        });
        at.scope.provide::<dyn Shell>(shell.clone());
        at.scope.provide(shell);
    }
}
