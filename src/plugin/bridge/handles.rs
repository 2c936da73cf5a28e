//! Numeric handles for JavaScript: scopes, agents, tool calls, and other values that it holds until it releases them.

use std::any::Any;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Bridge, Methods, misuse};
use crate::agent::{Agent, Call, Registration, Scope, ScopeId};
use crate::base::Failure;
use crate::plugin::port::{Export, Inbound};

const RELEASE_SCOPE: Export = Export("dsh/scopes.js", "release");
const RELEASE_CALL: Export = Export("dsh/execution.js", "release");

#[derive(Default)]
pub(super) struct Handles {
    /// Agents and tool calls are identified by the id of their scope.
    scopes: Mutex<HashMap<ScopeId, (Scope, Weak<Agent>)>>,
    calls: Mutex<HashMap<ScopeId, Weak<Call>>>,
    held: Mutex<HashMap<u32, Arc<dyn Any + Send + Sync>>>,
    last_held: AtomicU32,
}

/// A handle to a Rust value that lives until JavaScript releases it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Held(pub u32);

impl Bridge {
    pub(in crate::plugin) fn has_scopes(&self) -> bool {
        !self.handles.scopes.lock().is_empty()
    }

    pub(in crate::plugin) fn show_scope(self: &Arc<Self>, scope: &Scope) -> ScopeId {
        self.show(scope, Weak::new())
    }

    pub(super) fn show_agent(self: &Arc<Self>, agent: &Arc<Agent>) -> ScopeId {
        self.show(&agent.scope, Arc::downgrade(agent))
    }

    fn show(self: &Arc<Self>, scope: &Scope, agent: Weak<Agent>) -> ScopeId {
        let (id, mut is_new) = (scope.id(), false);
        self.handles.scopes.lock().entry(id).or_insert_with(|| {
            is_new = true;
            (scope.clone(), agent)
        });
        if is_new {
            let bridge = self.clone();
            scope.on_clear(move || {
                let port = bridge.port.clone();
                // Messages ahead of this one in the queue may still name the scope.
                let forget = scopeguard::guard(bridge, move |bridge| {
                    let _forgotten = bridge.handles.scopes.lock().remove(&id);
                });
                port.send(Inbound::notice(RELEASE_SCOPE, &id, Some(Box::new(forget))));
            });
        }
        id
    }

    pub(super) fn scope(&self, id: ScopeId) -> Result<Scope, Failure> {
        let scope = self.handles.scopes.lock().get(&id).map(|(scope, _)| scope.clone());
        scope.ok_or_else(|| misuse("this context has been disposed"))
    }

    pub(super) fn live_agent(&self, id: ScopeId) -> Option<Arc<Agent>> {
        self.handles.scopes.lock().get(&id)?.1.upgrade()
    }

    pub(super) fn agent(&self, id: ScopeId) -> Result<Arc<Agent>, Failure> {
        self.live_agent(id).ok_or_else(|| misuse("the agent has ended"))
    }

    /// The agent of the session with this id, if it is open.
    pub(super) fn agent_of(&self, session: &str) -> Result<Option<Arc<Agent>>, Failure> {
        Ok(self.host()?.agents().into_iter().find(|agent| agent.id() == session))
    }

    pub(super) fn show_call(self: &Arc<Self>, call: &Arc<Call>) -> ScopeId {
        let id = call.scope.id();
        if self.handles.calls.lock().insert(id, Arc::downgrade(call)).is_none() {
            let bridge = self.clone();
            call.scope.on_clear(move || {
                bridge.handles.calls.lock().remove(&id);
                bridge.port.defer(Inbound::notice(RELEASE_CALL, &id, None));
            });
        }
        id
    }

    pub(super) fn call(&self, id: ScopeId) -> Result<Arc<Call>, Failure> {
        let call = self.handles.calls.lock().get(&id).and_then(Weak::upgrade);
        call.ok_or_else(|| misuse("the tool call has ended"))
    }

    pub(super) fn hold(&self, value: impl Any + Send + Sync) -> Held {
        let id = self.handles.last_held.fetch_add(1, Ordering::Relaxed);
        self.handles.held.lock().insert(id, Arc::new(value));
        Held(id)
    }

    pub(super) fn held<T: Any + Send + Sync>(&self, Held(id): Held) -> Result<Arc<T>, Failure> {
        let value = self.handles.held.lock().get(&id).cloned();
        value.and_then(|value| value.downcast().ok()).ok_or_else(|| misuse("this object has been disposed"))
    }

    /// Holds a registration, which is undone when JavaScript releases the handle.
    pub(super) fn hold_registered(&self, registration: Registration) -> Held {
        self.hold(scopeguard::guard(registration, Registration::undo))
    }

    /// Adds `value` to a scope, until JavaScript releases the handle.
    pub(super) fn register<T: Send + Sync + 'static>(
        &self,
        scope: ScopeId,
        value: T,
    ) -> Result<Held, Failure> {
        Ok(self.hold_registered(self.scope(scope)?.add(value)))
    }

    /// Drops every value held for JavaScript, when its thread ends.
    pub(in crate::plugin) fn drop_held(&self) {
        let _held = std::mem::take(&mut *self.handles.held.lock());
    }
}

#[derive(Deserialize)]
struct Service {
    scope: ScopeId,
    name: String,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("drop", |bridge, Held(id)| {
        // Outside the lock, since its destructor may use the bridge.
        let _dropped = bridge.handles.held.lock().remove(&id);
        Ok(())
    });
    methods.now("scope.describe", |bridge, id| {
        let scope = bridge.scope(id)?;
        let parent = scope.parent().map(|parent| bridge.show_scope(parent));
        Ok(json!({ "parent": parent, "isolated": scope.isolated() }))
    });
    methods.now("scope.offer", |bridge, Service { scope, name }| {
        Ok(bridge.hold_registered(bridge.scope(scope)?.offer(&name)))
    });
    methods.now("scope.offers", |bridge, Service { scope, name }| {
        Ok(bridge.scope(scope).is_ok_and(|scope| scope.offers(&name)))
    });
    methods.now("trace", |_, line: String| {
        tracing::info!(target: "qdsh::plugin", "{line}");
        Ok(())
    });
}
