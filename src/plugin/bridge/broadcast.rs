//! A JavaScript listener as the subscriber to a named event.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::Value;

use super::notices::barrier;
use super::{Callback, Function, Methods};
use crate::agent::{Agent, ScopeId};
use crate::services::broadcast::Subscriber;

struct PluginSubscriber {
    event: String,
    callback: Callback,
}

impl Subscriber for PluginSubscriber {
    fn event(&self) -> &str {
        &self.event
    }

    fn notify(&self, agent: Option<&Arc<Agent>>, arguments: &Value) {
        self.callback.notify(agent, arguments, Some(Box::new(agent.cloned())));
    }

    fn caught_up(&self) -> BoxFuture<'static, ()> {
        barrier(&self.callback.bridge)
    }
}

#[derive(Deserialize)]
struct Subscribe {
    scope: ScopeId,
    event: String,
    listener: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("broadcast.subscribe", |bridge, Subscribe { scope, event, listener }| {
        let subscriber = PluginSubscriber { event, callback: listener.bind(bridge) };
        bridge.register::<Arc<dyn Subscriber>>(scope, Arc::new(subscriber))
    });
}
