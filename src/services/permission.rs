//! The sandbox mode, the approval policy, and permission presets, which are named pairs of the two.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::approvals;
use super::commands::refusal;
use crate::agent::{Agent, Scope, Service, capped};
use crate::base::{Failure, Problem};
use crate::sandbox::{self, ApprovalPolicy, Mode, Permissions};

#[derive(Clone, Copy)]
pub(crate) struct DefaultMode(pub Mode);

/// What a tool result says when the sandbox stopped a `subject`.
pub(crate) fn denial(agent: &Agent, mode: Mode, subject: &str) -> String {
    let marker = sandbox::denial_marker(mode);
    if !agent.may_escalate() {
        return marker;
    }
    format!(
        "{marker}\n[sandbox: escalation available — repeat this {subject} once with sandbox_permissions and a justification, and the user is asked]"
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct PermissionPresets {
    #[serde(default = "standard_presets")]
    #[schemars(with = "std::collections::BTreeMap<String, Choice>")]
    pub presets: IndexMap<String, Choice>,
    pub default_preset: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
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

impl PermissionPresets {
    pub(crate) fn of(scope: &Scope) -> Arc<Self> {
        scope
            .service()
            .unwrap_or_else(|| Arc::new(Self { presets: standard_presets(), default_preset: None }))
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Choice> {
        let in_other_case = || self.presets.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        self.presets.get(name).or_else(|| Some(in_other_case()?.1))
    }

    pub(crate) fn names(&self) -> String {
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

/// The name of what `chosen` comes to once the preset of `scope` has narrowed it, or `custom` if that has none.
pub(crate) fn name_in_force(scope: &Scope, chosen: Permissions) -> String {
    let (table, sandbox) = (PermissionPresets::of(scope), capped(chosen.sandbox, scope));
    // A narrowed mode may have no name with the chosen approval policy. Then the mode's own name says the most.
    let is_narrowed = sandbox < chosen.sandbox;
    let exact =
        table.presets.iter().find(|(_, choice)| choice.permissions() == Permissions { sandbox, ..chosen });
    let named =
        exact.or_else(|| table.presets.iter().find(|(_, choice)| is_narrowed && choice.sandbox == sandbox));
    named.map_or("custom", |(name, _)| name).to_owned()
}

/// The names of the permissions that the preset of `scope` does not narrow.
pub(crate) fn allowed_names(scope: &Scope) -> Vec<String> {
    let (table, widest) = (PermissionPresets::of(scope), capped(Mode::DangerFullAccess, scope));
    table
        .presets
        .iter()
        .filter(|(_, choice)| choice.sandbox <= widest)
        .map(|(name, _)| name.clone())
        .collect()
}

/// Gives `agent` the permissions called `name`, and ends its standing approvals. If the change cannot be stored, it
/// is not made.
pub(crate) fn switch(agent: &Arc<Agent>, name: &str) -> Result<(), Failure> {
    let chosen = resolve(&agent.scope, Some(name)).map_err(|problem| refusal(problem.to_string()))?;
    let before = agent.permissions();
    approvals::clear(agent);
    agent.set_permissions(chosen);
    agent.checkpoint().inspect_err(|_| agent.set_permissions(before))
}

/// The schema of `sandbox_permissions`: the modes that a call can escalate to.
pub(crate) struct WiderMode;

impl JsonSchema for WiderMode {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "WiderMode".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "enum": [Mode::WorkspaceWrite, Mode::DangerFullAccess] })
    }
}
