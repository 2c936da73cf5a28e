//! The row that names a server.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::options::Reconnect;
use super::supervisor::connect_in_background;
use super::{Endpoint, Options, connect, names};
use crate::agent::StartsInBackground;
use crate::base::Environment;
use crate::features::project::configured;
use crate::features::{Feature, Mount};

// One flat struct, since serde cannot report the line of an error inside a tagged enum.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct McpClient {
    /// Its tools are called `mcp__<serverName>__<tool>`.
    server_name: String,
    transport: Transport,
    command: Option<String>,
    args: Option<Vec<String>>,
    env: Option<BTreeMap<String, String>>,
    cwd: Option<PathBuf>,
    url: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    tool_call_timeout_ms: Option<NonZeroU64>,
    startup_timeout_ms: Option<NonZeroU64>,
    #[serde(default)]
    fail_on_startup_error: bool,
    max_instruction_bytes: Option<NonZeroUsize>,
    #[serde(default)]
    reconnect: Reconnect,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Transport {
    Stdio,
    StreamableHttp,
}

impl Feature for McpClient {
    const NAME: &'static str = "@deepseek-ai/dsh-mcp-client";

    async fn mount(mut self, at: &Mount<'_>) -> anyhow::Result<()> {
        ensure!(
            (1..=32).contains(&self.server_name.len()) && self.server_name.chars().all(names::is_allowed),
            "`serverName` must be 1 to 32 of the characters A-Z, a-z, 0-9, `_` and `-`"
        );
        let endpoint = self.take_endpoint(&at.host.env)?;
        let usual = Options::new(self.server_name, endpoint);
        let millis = |ms: NonZeroU64| Duration::from_millis(ms.get());
        let options = Options {
            call_timeout: self.tool_call_timeout_ms.map_or(usual.call_timeout, millis),
            startup_timeout: self.startup_timeout_ms.map_or(usual.startup_timeout, millis),
            required: self.fail_on_startup_error,
            max_instruction_bytes: self.max_instruction_bytes.map_or(usual.max_instruction_bytes, Into::into),
            reconnect: self.reconnect,
            ..usual
        };
        let may_defer = !at.in_preset && matches!(at.scope.nearest(), Some(StartsInBackground(true)));
        if may_defer && !options.required {
            return connect_in_background(options, at.scope, at.host);
        }
        connect(options, at.scope, at.host).await
    }
}

impl McpClient {
    fn take_endpoint(&mut self, env: &Environment) -> anyhow::Result<Endpoint> {
        let endpoint = match self.transport {
            Transport::Stdio => Endpoint::Stdio {
                command: self.command.take().context("`transport: stdio` needs a `command`")?,
                args: self.args.take().unwrap_or_default(),
                env: self.env.take().unwrap_or_default(),
                cwd: configured(env, &self.cwd.take().unwrap_or_default()),
            },
            Transport::StreamableHttp => Endpoint::http(
                &self.url.take().context("`transport: streamable-http` needs a `url`")?,
                self.headers.take().unwrap_or_default(),
            )?,
        };
        let left = [
            ("command", self.command.is_some()),
            ("args", self.args.is_some()),
            ("env", self.env.is_some()),
            ("cwd", self.cwd.is_some()),
            ("url", self.url.is_some()),
            ("headers", self.headers.is_some()),
        ];
        if let Some((key, _)) = left.iter().find(|(_, is_left)| *is_left) {
            bail!("`{key}` belongs to the other transport; remove it, or change `transport`");
        }
        Ok(endpoint)
    }
}
