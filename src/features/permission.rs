//! The rows that set the sandbox mode and the approval policy, and the `/permission` command.

use std::sync::Arc;

use anyhow::ensure;
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{Agent, Context, MaxSandboxMode, Section, Text};
use crate::base::{Failure, os};
use crate::sandbox::{self, ApprovalPolicy, Mode};
use crate::services::approvals;
use crate::services::commands::{Command, Usage};
use crate::services::permission::{DefaultMode, PermissionPresets, name_in_force, switch};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SandboxPolicy {
    /// On the host, the default mode. In a preset, the widest mode that its agents can have.
    mode: Option<Mode>,
}

impl Feature for SandboxPolicy {
    const NAME: &'static str = "@deepseek-ai/dsh-sandbox-policy";
    const UNUSED: &'static [&'static str] = &["workspaceRoot"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add(Context(Section::new("sandbox:policy", 10.0, Text::computed(describe))));
        match self.mode {
            Some(mode) if at.in_preset => drop(at.scope.add(MaxSandboxMode(mode))),
            Some(mode) => drop(at.scope.add(DefaultMode(mode))),
            None => {}
        }
        Ok(())
    }
}

fn describe(agent: &Agent) -> String {
    let limits = match agent.mode() {
        Mode::ReadOnly => "Sandbox: read-only. You can read and run commands, but not change files.",
        Mode::WorkspaceWrite if os::WINDOWS => {
            "Sandbox: workspace-write. You can write in the workspace and in $env:TEMP, nowhere else."
        }
        Mode::WorkspaceWrite => {
            "Sandbox: workspace-write. You can write in the workspace and in $TMPDIR, nowhere else."
        }
        Mode::DangerFullAccess => {
            return "Sandbox: off. Commands run with the user's full rights.".to_owned();
        }
    };
    let more = if agent.may_escalate() { "" } else { " No wider access can be granted." };
    let unenforced = sandbox::missing().map_or("", |_| {
        " This system cannot sandbox commands: one that is allowed runs with the user's full rights, so take care."
    });
    format!("{limits}{more}{unenforced}")
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UserApproval {
    policy: Option<ApprovalPolicy>,
}

impl Feature for UserApproval {
    const NAME: &'static str = "@deepseek-ai/dsh-user-approval";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        if let Some(policy) = self.policy {
            at.scope.add(policy);
        }
        Ok(())
    }
}

impl Feature for PermissionPresets {
    const NAME: &'static str = "@deepseek-ai/dsh-permission-presets";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        ensure!(
            !at.in_preset,
            "it could widen the sandbox, so it belongs in a patch; a preset narrows it with dsh-sandbox-policy"
        );
        ensure!(!self.presets.contains_key("custom"), "`custom` is reserved; give that preset another name");
        if let Some(name) = &self.default_preset {
            ensure!(
                self.find(name).is_some(),
                "defaultPreset is `{name}`, but the presets are: {}",
                self.names()
            );
        }
        at.scope.provide(Arc::new(self));
        at.scope.add_command(
            Usage::new("permission", "[name]", "Show or change what the agent may touch"),
            Switch,
        );
        Ok(())
    }
}

struct Switch;

#[async_trait]
impl Command for Switch {
    async fn run(&self, agent: &Arc<Agent>, name: &str) -> Result<String, Failure> {
        if name.is_empty() {
            let (table, in_force) =
                (PermissionPresets::of(&agent.scope), name_in_force(&agent.scope, agent.permissions()));
            let mark = |name: &str| if name == in_force { '*' } else { ' ' };
            let choices =
                table.presets.iter().map(|(name, choice)| format!("{} {name}: {choice}", mark(name)));
            let allowed = approvals::standing(agent).into_iter().map(|pattern| format!("Allowed: {pattern}"));
            return Ok(choices.chain(allowed).collect::<Vec<_>>().join("\n"));
        }
        switch(agent, name)?;
        Ok(if agent.mode() < agent.permissions().sandbox {
            format!("Permissions: {name}, but this preset allows no more than {}.", agent.mode())
        } else {
            format!("Permissions: {name}.")
        })
    }
}
