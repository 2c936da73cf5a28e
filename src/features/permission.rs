//! The sandbox mode, the approval policy, and permission presets, which are named pairs of the two.

use std::fmt;
use std::sync::Arc;

use anyhow::ensure;
use async_trait::async_trait;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::commands::{Command, Usage, refusal};
use super::{Feature, Mount};
use crate::agent::{Agent, Context, MaxSandboxMode, Scope, Section, Service, Text};
use crate::base::{Failure, Problem};
use crate::sandbox::{self, ApprovalPolicy, Mode, Permissions};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SandboxPolicy {
    /// On the host, the default mode. In a preset, the widest mode that its agents can have.
    mode: Option<Mode>,
}

#[derive(Clone, Copy)]
struct DefaultMode(Mode);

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
        Mode::WorkspaceWrite => {
            "Sandbox: workspace-write. You can write in the workspace and in $TMPDIR, nowhere else."
        }
        Mode::DangerFullAccess => {
            return "Sandbox: off. Commands run with the user's full rights.".to_owned();
        }
    };
    let more = if agent.may_escalate() { "" } else { " No wider access can be granted." };
    format!("{limits}{more}")
}

/// What a tool result says when the sandbox stopped a `subject`.
pub(super) fn denial(agent: &Agent, mode: Mode, subject: &str) -> String {
    let marker = sandbox::denial_marker(mode);
    if !agent.may_escalate() {
        return marker;
    }
    format!(
        "{marker}\n[sandbox: escalation available — repeat this {subject} once with sandbox_permissions and a justification, and the user is asked]"
    )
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

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PermissionPresets {
    #[serde(default = "standard_presets")]
    #[schemars(with = "std::collections::BTreeMap<String, Choice>")]
    pub presets: IndexMap<String, Choice>,
    default_preset: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Choice {
    sandbox: Mode,
    approval: ApprovalPolicy,
    name: Option<String>,
    description: Option<String>,
}

impl Choice {
    pub(crate) fn permissions(&self) -> Permissions {
        Permissions { sandbox: self.sandbox, approval: self.approval }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let approval = if self.approval == ApprovalPolicy::Ask { "ask" } else { "never" };
        write!(f, "sandbox {}, approval {approval}", self.sandbox)?;
        self.name.iter().chain(&self.description).try_for_each(|text| write!(f, " - {text}"))
    }
}

fn usual_approval(mode: Mode) -> ApprovalPolicy {
    if mode == Mode::DangerFullAccess { ApprovalPolicy::Never } else { ApprovalPolicy::Ask }
}

fn standard_presets() -> IndexMap<String, Choice> {
    let choice =
        |sandbox| Choice { sandbox, approval: usual_approval(sandbox), name: None, description: None };
    [Mode::ReadOnly, Mode::WorkspaceWrite, Mode::DangerFullAccess]
        .map(|mode| (mode.to_string(), choice(mode)))
        .into()
}

impl Service for PermissionPresets {
    const NAME: &'static str = "permissionPresets";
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
            let mark = |choice: &Choice| if choice.permissions() == agent.permissions() { '*' } else { ' ' };
            let table = PermissionPresets::of(&agent.scope);
            let lines =
                table.presets.iter().map(|(name, choice)| format!("{} {name}: {choice}", mark(choice)));
            return Ok(lines.collect::<Vec<_>>().join("\n"));
        }
        agent.set_permissions(
            resolve(&agent.scope, Some(name)).map_err(|problem| refusal(problem.to_string()))?,
        );
        Ok(if agent.mode() < agent.permissions().sandbox {
            format!("Permissions: {name}, but this preset allows no more than {}.", agent.mode())
        } else {
            format!("Permissions: {name}.")
        })
    }
}

impl PermissionPresets {
    pub(crate) fn of(scope: &Scope) -> Arc<Self> {
        scope
            .service()
            .unwrap_or_else(|| Arc::new(Self { presets: standard_presets(), default_preset: None }))
    }

    fn find(&self, name: &str) -> Option<&Choice> {
        let in_other_case = || self.presets.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        self.presets.get(name).or_else(|| Some(in_other_case()?.1))
    }

    fn names(&self) -> String {
        self.presets.keys().cloned().collect::<Vec<_>>().join(", ")
    }
}

/// The permissions called `name`, or else the default ones.
pub(crate) fn resolve(scope: &Scope, name: Option<&str>) -> Result<Permissions, Problem> {
    let table = PermissionPresets::of(scope);
    let Some(name) = name.or(table.default_preset.as_deref()) else {
        let sandbox = scope.nearest().map_or(Mode::WorkspaceWrite, |DefaultMode(mode)| mode);
        return Ok(Permissions { sandbox, approval: scope.nearest().unwrap_or(usual_approval(sandbox)) });
    };
    table.find(name).map(Choice::permissions).ok_or_else(|| {
        Problem::new(format!("there is no permission preset `{name}`"))
            .fix(format!("choose one of: {}", table.names()))
    })
}

/// The schema of `sandbox_permissions`: the modes that a call can escalate to.
pub(super) struct WiderMode;

impl JsonSchema for WiderMode {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "WiderMode".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "enum": [Mode::WorkspaceWrite, Mode::DangerFullAccess] })
    }
}
