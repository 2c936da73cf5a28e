//! `/cordis`. A plugin may keep every step from starting, and then only the user can stop it.

use std::sync::Arc;

use async_trait::async_trait;

use super::inspect::summary;
use super::registry::Registry;
use crate::agent::{Agent, Scope};
use crate::base::Failure;
use crate::services::commands::{Command, refusal};

pub(super) struct Cordis;

#[async_trait]
impl Command for Cordis {
    async fn run(&self, agent: &Arc<Agent>, input: &str) -> Result<String, Failure> {
        let stops = input.eq_ignore_ascii_case("stop");
        if !stops && !input.is_empty() {
            return Err(refusal("write /cordis to list the plugins, or /cordis stop to stop them all"));
        }
        let registry = Registry::of(agent)?;
        let ids: Vec<_> = registry.state.lock().plugins.keys().cloned().collect();
        let mut lines = Vec::new();
        for id in &ids {
            if stops {
                registry.stop(id, &Scope::default()).await?;
            }
            let (shown, _) = summary(id, &registry.plugin(id)?).await;
            let [state, name] = ["state", "name"].map(|key| shown[key].as_str().unwrap_or_default());
            lines.push(format!("{id} ({name}): {state}"));
        }
        Ok(if lines.is_empty() { "This session has no plugins.".to_owned() } else { lines.join("\n") })
    }
}
