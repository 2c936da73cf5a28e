//! Named events that only inform plugins. Unlike a hook or a notice, one needs no agent.

use std::sync::{Arc, Weak};

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::agent::{Agent, Scope};

/// It subscribes by being added to a scope as an `Arc<dyn Subscriber>`.
pub(crate) trait Subscriber: Send + Sync {
    fn event(&self) -> &str;

    /// `arguments` is an array.
    fn notify(&self, agent: Option<&Arc<Agent>>, arguments: &Value);

    /// Resolves once it has seen every event so far.
    fn caught_up(&self) -> BoxFuture<'static, ()>;
}

/// The subscribers of a scope and of the scopes around it.
pub(crate) struct Audience {
    scope: Scope,
    /// The agent that the events concern.
    agent: Weak<Agent>,
}

impl Audience {
    pub(crate) fn of_agent(agent: &Arc<Agent>) -> Self {
        Self { scope: agent.scope.clone(), agent: Arc::downgrade(agent) }
    }

    pub(crate) fn of_scope(scope: &Scope) -> Self {
        Self { scope: scope.clone(), agent: Weak::new() }
    }

    /// `arguments` is called only if someone listens.
    pub(crate) fn emit(&self, event: &str, arguments: impl FnOnce() -> Value) {
        let subscribers = self.subscribers(event);
        if !subscribers.is_empty() {
            let (agent, arguments) = (self.agent.upgrade(), arguments());
            subscribers.iter().for_each(|subscriber| subscriber.notify(agent.as_ref(), &arguments));
        }
    }

    pub(crate) async fn caught_up(&self, event: &str) {
        for subscriber in self.subscribers(event) {
            subscriber.caught_up().await;
        }
    }

    fn subscribers(&self, event: &str) -> Vec<Arc<dyn Subscriber>> {
        let mut subscribers = self.scope.all::<Arc<dyn Subscriber>>();
        subscribers.retain(|subscriber| subscriber.event() == event);
        subscribers
    }
}
