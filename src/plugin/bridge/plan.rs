//! The `planMode` service.

use super::{Methods, misuse};
use crate::agent::ScopeId;
use crate::features::plan;

pub(super) fn define(methods: &mut Methods) {
    methods.now("planMode.get", |bridge, agent| Ok(plan::is_active(&*bridge.agent(agent)?)));
    methods.now("planMode.set", |bridge, (agent, active): (ScopeId, bool)| {
        let agent = bridge.agent(agent)?;
        if !plan::is_available(&agent) {
            return Err(misuse("planMode.set() needs the row plan-mode in the agent's preset"));
        }
        plan::set_active(&agent, active);
        Ok(())
    });
}
