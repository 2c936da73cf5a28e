//! A scope between an agent and its preset, for what is added while the agent runs. What it forbids binds the agent's
//! descendants too, even those that have already started.

use std::sync::Arc;

use super::inheritance::FormerPreset;
use super::{Agent, Scope};

pub(crate) struct Overlay(Scope);

impl Overlay {
    /// Call it before the agent has children. The owner must [`clear`](Self::clear) it.
    pub(crate) fn new(agent: &Agent) -> Self {
        let overlay = Scope::default();
        let inherited = FormerPreset(overlay.clone());
        // So that it still binds the agent after a switch to another preset.
        agent.scope.add(inherited.clone());
        agent.install_in_descendants(Arc::new(move |scope| drop(scope.add(inherited.clone()))));
        Self(overlay)
    }

    /// Puts the scope in its place, and gives it. Until then, the agent pays nothing for it.
    pub(crate) fn enter(&self, agent: &Agent) -> &Scope {
        if agent.scope.parent().map(Scope::id) != Some(self.0.id()) {
            self.0.move_into(&agent.preset.scope);
            agent.scope.move_into(&self.0);
        }
        &self.0
    }

    pub(crate) fn clear(&self) {
        self.0.clear();
    }
}
