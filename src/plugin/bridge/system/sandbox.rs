//! The `sandboxPolicy` and `sandbox` services, and the policy that a plugin's work runs under.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::{Agent, Scope, ScopeId, capped};
use crate::base::{Code, Failure, os};
use crate::plugin::bridge::{Bridge, Methods, misuse};
use crate::sandbox::{self, Mode, Permissions, Policy};
use crate::services::permission;

/// The origin of a file or command request. `js/dsh/system/caller.js` is the other end.
#[derive(Deserialize)]
pub(super) struct Caller {
    pub scope: ScopeId,
    /// The agent on whose behalf the plugin is running.
    agent: Option<ScopeId>,
    #[serde(default)]
    policy: GivenPolicy,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct GivenPolicy {
    mode: Option<Mode>,
    workspace_root: Option<PathBuf>,
    session_id: Option<String>,
}

impl Caller {
    fn agent(&self, bridge: &Bridge) -> Result<Option<Arc<Agent>>, Failure> {
        Ok(match &self.policy.session_id {
            Some(id) => bridge.agent_of(id)?,
            None => self.agent.and_then(|agent| bridge.live_agent(agent)),
        })
    }

    /// The sandbox mode for work with no live agent: no more permissive than that of any agent that may have caused it.
    fn unowned_mode(&self, bridge: &Bridge, scope: &Scope) -> Result<Mode, Failure> {
        if self.policy.session_id.is_some() {
            return Ok(Mode::ReadOnly);
        }
        let narrowest = bridge.host()?.agents().iter().map(|agent| agent.mode()).min();
        let default = || permission::resolve(scope, None).map_or(Mode::ReadOnly, |default| default.sandbox);
        Ok(narrowest.unwrap_or_else(default))
    }

    /// The policy for reading, which makes no temporary folder. Its mode is that of [`policy`](Self::policy).
    pub(super) fn read_policy(&self, bridge: &Bridge) -> Result<Policy, Failure> {
        let (host, scope, agent) = (bridge.host()?, bridge.scope(self.scope)?, self.agent(bridge)?);
        let mode = match (self.policy.mode, &agent) {
            (Some(mode), Some(agent)) => capped(mode, &agent.scope),
            (Some(mode), None) => mode,
            (None, Some(agent)) => agent.mode(),
            (None, None) => self.unowned_mode(bridge, &scope)?,
        };
        let own = agent.as_ref().map_or(&host.env.cwd, |agent| &agent.cwd);
        let workspace = sandbox::workspace_at(own, self.policy.workspace_root.as_deref());
        let secrets = host.env.home.secrets();
        Ok(Policy {
            mode: capped(mode, &scope),
            workspace,
            temp: None,
            also_writable: Vec::new(),
            secrets,
            lock: None,
        })
    }

    /// The policy that the plugin asks for, or else its agent's. Both are capped by the preset's sandbox limit.
    pub(super) fn policy(&self, bridge: &Bridge) -> Result<Policy, Failure> {
        Ok(Policy { temp: self.agent(bridge)?.and_then(|agent| agent.temp()), ..self.read_policy(bridge)? })
    }
}

pub(super) fn show_policy(policy: &Policy, agent: Option<&Agent>) -> Value {
    let mut shown = json!({ "mode": policy.mode, "workspaceRoot": policy.workspace.to_string_lossy() });
    if let Some(agent) = agent {
        shown["sessionId"] = agent.id().into();
    }
    shown
}

fn confine(bridge: &Arc<Bridge>, caller: Caller) -> Result<Value, Failure> {
    let policy = caller.policy(bridge)?;
    let prefix = (policy.mode != Mode::DangerFullAccess).then(|| sandbox::wrapper_argv(&policy)).transpose();
    let prefix = prefix.map_err(|error| Failure::new(Code::SandboxUnavailable, error.to_string()))?;
    let (status, signature) = sandbox::WRAPPER_FAILURE;
    Ok(json!({
        "argv": prefix.into_iter().flatten().collect::<Vec<_>>(),
        // On Windows, what is open to everyone at low integrity stays writable.
        "enforcement": if os::WINDOWS { "partial" } else { "full" },
        "denialSignatures": sandbox::DENIAL_SIGNATURES,
        "runnerFailureRules": [{ "allowedExitCodes": [status], "fatalSignatures": [signature] }],
    }))
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("sandbox.confine", confine);
    methods.now("sandbox.looksDenied", |_, output: String| Ok(sandbox::looks_denied(&output)));
    methods.now("sandboxPolicy.resolve", |bridge, caller: Caller| {
        Ok(show_policy(&caller.read_policy(bridge)?, caller.agent(bridge)?.as_deref()))
    });
    methods.now("sandbox.temp", |bridge, session: String| {
        Ok(bridge
            .agent_of(&session)?
            .and_then(|agent| agent.temp())
            .map(|temp| temp.to_string_lossy().into_owned()))
    });
    methods.now("sandboxPolicy.setMode", |bridge, (session, sandbox): (String, Mode)| {
        let agent = bridge.agent_of(&session)?.ok_or_else(|| misuse("the agent has ended"))?;
        if capped(sandbox, &agent.scope) < sandbox {
            return Err(misuse(format!("this agent's preset does not allow {sandbox} mode")));
        }
        agent.set_permissions(Permissions { sandbox, ..agent.permissions() });
        Ok(())
    });
}
