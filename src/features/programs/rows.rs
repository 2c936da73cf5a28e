//! The rows that register a program as a subagent provider. Mounting one starts nothing.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::command::Command;
use super::{acp, claude_code, codex};
use crate::agent::Service;
use crate::features::project::configured;
use crate::features::{Feature, Mount};
use crate::llm::Route;
use crate::sandbox;
use crate::services::subagents::{Driver, Program, Subagents};

const STARTUP_TIMEOUT_MS: u32 = 60_000;
const EXIT_GRACE_MS: u32 = 6000;
const KILL_GRACE_MS: u32 = 3000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct AcpRow {
    /// `acp` by default.
    provider_name: Option<String>,
    command: PathBuf,
    #[serde(default)]
    args: Vec<String>,
    /// Where it works, in place of its parent's directory.
    cwd: Option<PathBuf>,
    /// The answer to each of its requests for permission.
    #[serde(default)]
    permission: acp::Permission,
    /// Added to an environment from which keys have been removed.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Further folders that it may write in the sandbox.
    #[serde(default)]
    writable: Vec<PathBuf>,
    startup_timeout_ms: Option<NonZeroU32>,
    /// The time that it has to exit once its input is closed.
    dispose_eof_grace_ms: Option<NonZeroU32>,
    /// The time between SIGTERM and SIGKILL.
    dispose_grace_ms: Option<NonZeroU32>,
}

impl Feature for AcpRow {
    const NAME: &'static str = "@deepseek-ai/dsh-subagent-acp";
    const INJECTS: &'static [&'static str] = &[Subagents::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let folder = self.cwd.map(|cwd| absolute(at, cwd));
        if let Some(folder) = &folder {
            ensure!(folder.is_dir(), "`cwd` is not a folder: {}", folder.display());
        }
        let command = Command {
            name: self.provider_name.unwrap_or_else(|| "acp".to_owned()),
            program: self.command,
            args: self.args,
            env: self.env,
            writable: self.writable,
            startup_timeout: millis(self.startup_timeout_ms, STARTUP_TIMEOUT_MS),
            exit_grace: millis(self.dispose_eof_grace_ms, EXIT_GRACE_MS),
            kill_grace: millis(self.dispose_grace_ms, KILL_GRACE_MS),
        };
        let route = Route { provider: command.name.clone(), ..Route::default() };
        let driver = Arc::new(acp::Acp::new(checked(command, at)?, self.permission, at.host.env.home.root()));
        Ok(Program { route, takes_model: false, efforts: None, folder, driver }.register(at.scope)?)
    }
}

/// A program that has a row of its own. It is implemented by the type of that row's `permissionMode`.
pub(crate) trait Product: Default + DeserializeOwned + JsonSchema + Send {
    const ROW: &'static str;
    const PROVIDER: &'static str;
    const COMMAND: &'static str;
    const EFFORTS: Option<&'static [&'static str]> = None;

    fn driver(self, command: Command) -> Arc<dyn Driver>;
}

pub(crate) type CodexRow = ProductRow<codex::PermissionMode>;
pub(crate) type ClaudeCodeRow = ProductRow<claude_code::PermissionMode>;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ProductRow<M> {
    provider_name: Option<String>,
    /// By default, the program's own settings choose.
    model: Option<String>,
    permission_mode: Option<M>,
    /// By default, the program of the usual name on the PATH.
    command: Option<PathBuf>,
    /// They come before the arguments that qdsh gives.
    #[serde(default)]
    args: Vec<String>,
    /// Added to an environment from which keys have been removed.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// Further folders that it may write in the sandbox.
    #[serde(default)]
    writable: Vec<PathBuf>,
    startup_timeout_ms: Option<NonZeroU32>,
    /// The time between SIGTERM and SIGKILL.
    dispose_grace_ms: Option<NonZeroU32>,
}

impl<M: Product> Feature for ProductRow<M> {
    const NAME: &'static str = M::ROW;
    const INJECTS: &'static [&'static str] = &[Subagents::NAME];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let command = Command {
            name: self.provider_name.unwrap_or_else(|| M::PROVIDER.to_owned()),
            program: self.command.unwrap_or_else(|| M::COMMAND.into()),
            args: self.args,
            env: self.env,
            writable: self.writable,
            startup_timeout: millis(self.startup_timeout_ms, STARTUP_TIMEOUT_MS),
            exit_grace: millis(None, EXIT_GRACE_MS),
            kill_grace: millis(self.dispose_grace_ms, KILL_GRACE_MS),
        };
        let model = self.model.unwrap_or_default();
        let route = Route { provider: command.name.clone(), model, ..Route::default() };
        let driver = self.permission_mode.unwrap_or_default().driver(checked(command, at)?);
        Ok(Program { route, takes_model: true, efforts: M::EFFORTS, folder: None, driver }
            .register(at.scope)?)
    }
}

fn millis(given: Option<NonZeroU32>, default: u32) -> Duration {
    Duration::from_millis(given.map_or(default, NonZeroU32::get).into())
}

fn absolute(at: &Mount<'_>, path: PathBuf) -> PathBuf {
    sandbox::resolve(&configured(&at.host.env, &path))
}

/// Also makes its paths absolute, since a child may start in another folder.
fn checked(mut command: Command, at: &Mount<'_>) -> anyhow::Result<Command> {
    ensure!(!command.name.trim().is_empty(), "`providerName` is empty");
    ensure!(!command.program.as_os_str().is_empty(), "`command` is empty");
    if command.program.components().count() > 1 {
        command.program = configured(&at.host.env, &command.program);
    }
    command.writable = command.writable.into_iter().map(|folder| absolute(at, folder)).collect();
    Ok(command)
}
