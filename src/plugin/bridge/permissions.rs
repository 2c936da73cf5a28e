//! The `permissionPresets` service.

use serde_json::json;

use super::{Methods, misuse};
use crate::agent::ScopeId;
use crate::sandbox::ApprovalPolicy;
use crate::services::permission::{PermissionPresets, name_in_force, resolve, switch};

pub(super) fn define(methods: &mut Methods) {
    methods.now("permissionPresets.table", |bridge, scope| {
        let scope = bridge.scope(scope)?;
        let default = resolve(&scope, None).map_err(misuse)?;
        let table = PermissionPresets::of(&scope);
        let name = table.default_preset.clone().unwrap_or_else(|| name_in_force(&scope, default));
        Ok(json!({ "presets": table.presets.iter().collect::<Vec<_>>(), "defaultName": name, "default": default }))
    });
    methods.now("permissionPresets.current", |bridge, agent| {
        bridge.agent(agent).map(|agent| name_in_force(&agent.scope, agent.permissions()))
    });
    methods.now("permissionPresets.set", |bridge, (agent, name): (ScopeId, String)| {
        let agent = bridge.agent(agent)?;
        let chosen = resolve(&agent.scope, Some(&name)).map_err(misuse)?;
        if chosen.sandbox > agent.mode() {
            let mode = agent.mode();
            return Err(misuse(format!(
                "`{name}` would widen the sandbox from {mode}, which only the user can do"
            )));
        }
        if agent.is_child() && chosen.approval == ApprovalPolicy::Ask {
            return Err(misuse(format!("`{name}` asks for approval, which a subagent cannot")));
        }
        switch(&agent, &name)
    });
}
