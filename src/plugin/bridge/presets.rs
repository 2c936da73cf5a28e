//! The `agentPresets` service.

use std::sync::Arc;

use serde_json::json;

use super::{Bridge, Methods, misuse};
use crate::agent::{Preset, Presets, ScopeId};
use crate::base::Failure;

pub(super) fn presets(bridge: &Bridge) -> Result<Arc<dyn Presets>, Failure> {
    bridge.host()?.scope.service().ok_or_else(|| misuse("these plugins have been replaced by a newer edit"))
}

/// Mounts a preset if it is not in use. One that the user chose by its path can be found only while it is.
pub(super) async fn preset_named(bridge: &Bridge, id: &str) -> Result<Arc<Preset>, Failure> {
    let in_use = bridge.host()?.agents().into_iter().find(|agent| agent.preset.id == id);
    match in_use {
        Some(agent) => Ok(Arc::clone(&agent.preset)),
        None => presets(bridge)?.mount(id).await.map_err(misuse),
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("agentPresets.list", |bridge, ()| {
        let listings = presets(bridge)?.list().into_iter().map(|listing| {
            json!({
                "id": listing.id, "name": listing.name, "description": listing.description, "origin": listing.origin,
                "isDefault": listing.is_default, "broken": listing.broken.map(|problem| problem.cause),
            })
        });
        Ok(listings.collect::<Vec<_>>())
    });
    methods.now("agentPresets.home", |bridge, ()| {
        Ok(bridge.host()?.env.home.presets().to_string_lossy().into_owned())
    });
    methods.now("agentPresets.of", |bridge, agent| {
        Ok(bridge.live_agent(agent).map(|agent| agent.preset.id.clone()))
    });
    methods.later("agentPresets.scope", async |request, id: String| {
        let preset = preset_named(&request.bridge, &id).await?;
        Ok(request.bridge.show_scope(&preset.scope))
    });
    methods.later("agentPresets.switch", async |request, (agent, id): (ScopeId, String)| {
        let (agent, preset) = (request.bridge.agent(agent)?, preset_named(&request.bridge, &id).await?);
        agent.switch_preset(preset).await
    });
}
