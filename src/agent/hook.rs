//! A hook is a middleware chain of listeners around a default action. With no listener it is a plain call.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use async_trait::async_trait;

use super::{Agent, Registration, Scope};
use crate::base::Failure;

/// The payload of a hook. A listener can modify it for the listeners that follow.
pub(crate) trait Hook: Send + Sized + 'static {
    type Outcome: Send;

    /// The default action, which runs after the last listener has passed the payload on.
    fn finish(&mut self, agent: &Arc<Agent>) -> impl Future<Output = Result<Self::Outcome, Failure>> + Send;
}

#[async_trait]
pub(crate) trait Listener<H: Hook>: Send + Sync {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut H,
        next: Next<'_, H>,
    ) -> Result<H::Outcome, Failure>;
}

/// Where a listener is placed in the chain, relative to the listeners of all scopes.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    /// Wraps the existing listeners: it sees the payload first and the outcome last.
    First,
    Last,
}

struct Link<H> {
    rank: i64,
    listener: Box<dyn Listener<H>>,
}

/// The rest of a chain.
pub(crate) struct Next<'a, H> {
    agent: &'a Arc<Agent>,
    links: &'a [Arc<Link<H>>],
}

impl<H: Hook> Next<'_, H> {
    /// Whether only the default is left.
    pub(crate) fn is_default(&self) -> bool {
        self.links.is_empty()
    }

    pub(crate) async fn run(&self, hook: &mut H) -> Result<H::Outcome, Failure> {
        match self.links.split_first() {
            Some((link, links)) => {
                link.listener.handle(self.agent, hook, Next { agent: self.agent, links }).await
            }
            None => hook.finish(self.agent).await,
        }
    }
}

impl Scope {
    pub(crate) fn listen<H: Hook>(&self, order: Order, listener: impl Listener<H> + 'static) -> Registration {
        static JOINED: AtomicI64 = AtomicI64::new(1);
        let joined = JOINED.fetch_add(1, Ordering::Relaxed);
        let rank = match order {
            Order::First => -joined,
            Order::Last => joined,
        };
        self.add(Arc::new(Link { rank, listener: Box::new(listener) }))
    }
}

impl Scope {
    /// Registers the listeners that `other` itself has for hook `H` in this scope too.
    pub(super) fn adopt_listeners<H: Hook>(&self, other: &Self) {
        self.add_all(other.own::<Arc<Link<H>>>());
    }
}

impl Agent {
    pub(crate) async fn run_hook<H: Hook>(self: &Arc<Self>, hook: &mut H) -> Result<H::Outcome, Failure> {
        let mut links = self.scope.all::<Arc<Link<H>>>();
        links.sort_by_key(|link| link.rank);
        Next { agent: self, links: &links }.run(hook).await
    }
}
