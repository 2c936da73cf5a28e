//! A plugin's `shell` service, as the native tools use it. `js/dsh/system/provided-shell.js` is the other end.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use super::sandbox::show_policy;
use crate::agent::{ScopeId, ToolError};
use crate::plugin::bridge::callback::Step;
use crate::plugin::bridge::{Callback, Function, Methods};
use crate::sandbox::Exit;
use crate::services::shell::{Command, Ended, Shell, ShellLimits, Streams};

struct PluginShell {
    timeouts: Callback,
    run: Callback,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GivenEnd {
    exit_code: Option<i32>,
    signal: Option<i32>,
    timed_out: bool,
}

#[async_trait]
impl Shell for PluginShell {
    async fn limits(&self) -> Result<ShellLimits, ToolError> {
        let usual = ShellLimits::default();
        let [timeout, max_timeout]: [Option<u64>; 2] = self.timeouts.call(None, &()).await?;
        Ok(ShellLimits {
            timeout: timeout.map_or(usual.timeout, Duration::from_millis),
            max_timeout: max_timeout.map_or(usual.max_timeout, Duration::from_millis),
            ..usual
        })
    }

    async fn run(&self, command: Command, streams: &Streams) -> Result<Ended, ToolError> {
        let agent = command.agent.upgrade();
        let request = json!({
            "command": command.script,
            "workdir": command.cwd.to_string_lossy(),
            "timeoutMs": command.timeout.map(|timeout| timeout.as_millis()),
            "dshEnv": command.env,
            "sandboxPolicy": show_policy(&command.policy, agent.as_deref()),
        });
        let mut task = self.run.task();
        let mut step: Step<[String; 2], GivenEnd> = task.start(agent.as_ref(), &request).await?;
        // A job must not keep its agent alive.
        drop(agent);
        loop {
            match step {
                Step::Ask([stdout, stderr]) => {
                    streams.stdout.push(stdout.as_bytes());
                    streams.stderr.push(stderr.as_bytes());
                    tokio::join!(streams.stdout.catch_up(), streams.stderr.catch_up());
                }
                Step::Done(GivenEnd { exit_code, signal, timed_out }) => {
                    return Ok(Ended { exit: Exit { code: exit_code, signal }, timed_out });
                }
            }
            step = task.resume(Ok(())).await?;
        }
    }
}

#[derive(Deserialize)]
struct Provide {
    scope: ScopeId,
    timeouts: Function,
    run: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("shell.provide", |bridge, Provide { scope, timeouts, run }| {
        let shell = PluginShell { timeouts: timeouts.bind(bridge), run: run.bind(bridge) };
        Ok(bridge.hold_registered(bridge.scope(scope)?.provide::<dyn Shell>(Arc::new(shell))))
    });
}
