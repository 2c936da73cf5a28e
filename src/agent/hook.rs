//! A hook is a middleware chain of listeners around a default action. With no listener it is a plain call.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use async_trait::async_trait;

use super::{Agent, Created, Registration, Scope};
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

pub(super) struct Link<H> {
    rank: i64,
    /// Whether it also runs for descendants under another preset.
    binds: bool,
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

impl<H: Hook> Link<H> {
    fn new(order: Order, binds: bool, listener: impl Listener<H> + 'static) -> Arc<Self> {
        static JOINED: AtomicI64 = AtomicI64::new(1);
        let joined = JOINED.fetch_add(1, Ordering::Relaxed);
        let rank = match order {
            Order::First => -joined,
            Order::Last => joined,
        };
        Arc::new(Self { rank, binds, listener: Box::new(listener) })
    }
}

impl Scope {
    pub(crate) fn listen<H: Hook>(&self, order: Order, listener: impl Listener<H> + 'static) -> Registration {
        self.add(Link::new(order, false, listener))
    }

    /// For a listener that may refuse or mask something. In a preset, it also runs for the descendants of that
    /// preset's agents that run under another.
    pub(crate) fn bind<H: Hook>(&self, order: Order, listener: impl Listener<H> + 'static) -> Registration {
        self.add(Link::new(order, true, listener))
    }
}

impl Agent {
    pub(crate) async fn run_hook<H: Hook>(self: &Arc<Self>, hook: &mut H) -> Result<H::Outcome, Failure> {
        Next { agent: self, links: &self.chain() }.run(hook).await
    }

    fn chain<H: Hook>(&self) -> Vec<Arc<Link<H>>> {
        let mut links = self.scope.all::<Arc<Link<H>>>();
        let former = self.scope.in_former_presets::<Arc<Link<H>>>();
        links.extend(former.iter().flatten().filter(|link| link.binds).cloned());
        links.sort_by_key(|link| link.rank);
        if former.iter().all(Vec::is_empty) {
            return links;
        }
        // An outer listener can overrule an inner one. So those that bind trade places, whichever preset was mounted
        // first: the host's, then each ancestor's, then the agent's own.
        let owners: Vec<_> = self.scope.layers::<Arc<Link<H>>>().pop().into_iter().chain(former).collect();
        let mut binding: Vec<_> = links.iter().filter(|link| link.binds).cloned().collect();
        binding.sort_by_key(|link| {
            owners.iter().take_while(|owned| !owned.iter().any(|other| Arc::ptr_eq(other, link))).count()
        });
        links.iter_mut().filter(|link| link.binds).zip(binding).for_each(|(place, link)| *place = link);
        links
    }

    /// Runs the `Created` listeners of the agent's own scopes.
    pub(super) async fn run_own_created(self: &Arc<Self>) -> Result<(), Failure> {
        self.run_created(self.scope.all()).await
    }

    /// Runs the `Created` listeners that former presets have for their descendants.
    pub(super) async fn run_inherited_created(self: &Arc<Self>) -> Result<(), Failure> {
        let former = self.scope.in_former_presets::<Arc<Link<Created>>>().into_iter().flatten();
        self.run_created(former.filter(|link| link.binds).collect()).await
    }

    pub(super) async fn run_created(
        self: &Arc<Self>,
        mut links: Vec<Arc<Link<Created>>>,
    ) -> Result<(), Failure> {
        links.sort_by_key(|link| link.rank);
        Next { agent: self, links: &links }.run(&mut Created).await
    }
}
