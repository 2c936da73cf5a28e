//! Moves a live agent to another preset. As for a child under another preset, what the old one forbids stays forbidden.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Agent, Notice, Observer, Preset, Presets, Reach, ScopeId, Spec};
use crate::base::{Code, Failure};
use crate::session::{Body, Session};

const SELECTED: &str = "agent-preset/selected";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Selected {
    agent_preset: String,
    /// The session that moved. A seed may hold the events of another, and one that a plugin appends names none.
    session_id: String,
}

/// Names a preset whose plugins have already set this agent up.
#[derive(Clone, PartialEq)]
struct SetUpBy(ScopeId);

impl Agent {
    /// If a plugin of `preset` fails to set the agent up, the agent goes back, since a guard may be missing.
    pub(crate) async fn switch_preset(self: &Arc<Self>, preset: Arc<Preset>) -> Result<(), Failure> {
        let left = Arc::clone(&self.preset);
        if Arc::ptr_eq(&left, &preset) {
            return Ok(());
        }
        self.scope.add(SetUpBy(left.scope.id()));
        self.move_under(&preset);
        if !self.scope.own::<SetUpBy>().contains(&SetUpBy(preset.scope.id())) {
            self.run_created(preset.scope.own()).await.inspect_err(|_| self.move_under(&left))?;
            let observers = preset.scope.own::<Arc<dyn Observer>>();
            for observer in observers.iter().filter(|observer| observer.reach() == Reach::Setup) {
                observer.notice(self, &Notice::Started);
            }
        }
        let selected = Selected { agent_preset: preset.id.clone(), session_id: self.id().to_owned() };
        self.record(Body::other(SELECTED, json!(selected)));
        self.settle().await;
        self.checkpoint()
    }

    fn move_under(&self, preset: &Arc<Preset>) {
        self.scope.add_former_preset(&self.preset);
        self.scope.move_into(&preset.scope);
        self.preset.set(preset.clone());
        let mut spec = self.spec.lock();
        *spec = spec.clone().under(preset.clone());
    }
}

/// The presets that `session` has moved to, in order.
fn switches(session: &Session) -> Vec<String> {
    let (header, events) = (&session.header, session.events_from(0));
    let selections = events.iter().filter(|event| event.body.kind() == SELECTED);
    selections
        .filter_map(|event| serde_json::from_value::<Selected>(json!(event.body)).ok())
        .filter(|selected| selected.session_id == header.id || header.forked_from.is_some())
        .map(|selected| selected.agent_preset)
        .collect()
}

impl Spec {
    /// Repeats the switches that a stored session has made.
    pub(super) async fn after_switches(mut self, session: &Session) -> Result<Self, Failure> {
        if session.latest_data(SELECTED).is_none() {
            return Ok(self);
        }
        for agent_preset in switches(session) {
            let preset =
                self.preset_named(&agent_preset).await.map_err(|Failure { code, message, .. }| {
                    Failure::new(code, format!("the session moved to the preset `{agent_preset}`: {message}"))
                })?;
            self = self.under(preset);
        }
        Ok(self)
    }

    async fn preset_named(&self, id: &str) -> Result<Arc<Preset>, Failure> {
        // One that was chosen by its path cannot be mounted by id.
        if let Some(former) = self.inheritance.presets.iter().find(|former| former.id == id) {
            return Ok(former.clone());
        }
        let presets = self.preset.scope.service::<dyn Presets>();
        let presets = presets.ok_or_else(|| Failure::new(Code::InvalidPreset, "there are no presets"))?;
        presets.mount(id).await.map_err(|problems| Failure::new(Code::InvalidPreset, problems.to_string()))
    }
}
