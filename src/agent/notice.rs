//! Read-only notifications that an agent sends to its observers.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Agent, Call, Purpose, Queue, Registration, Scope, Status, ToolResult};
use crate::llm::{Delta, Message, Route, Usage};
use crate::session::Event;

pub(crate) enum Notice<'a> {
    /// The `Created` hook has finished.
    Started,
    Status(Status),
    Inserted(&'a Arc<Message>, Queue),
    Claimed {
        message: &'a Arc<Message>,
        turn: u32,
    },
    Discarded(&'a Arc<Message>),
    Event(&'a Arc<Event>),
    Delta(Delta<'a>),
    /// A provider has answered a request, and will charge for it.
    Answered {
        route: &'a Route,
        usage: Usage,
        purpose: Purpose,
    },
    ToolResult(&'a Arc<Call>, &'a ToolResult),
    Disposed,
}

/// What a preset's observer hears of a descendant that runs under another preset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Nothing,
    /// Only [`Notice::Started`], ahead of the descendant's own preset.
    Setup,
    /// Every notice, since a guard may depend on what it has seen.
    Everything,
}

pub(crate) trait Observer: Send + Sync {
    fn notice(&self, agent: &Arc<Agent>, notice: &Notice<'_>);

    fn reach(&self) -> Reach {
        Reach::Nothing
    }

    /// For an observer on another thread: resolves once it has acted on every notice of `agent` so far.
    fn caught_up(&self, _agent: &Agent) -> Option<BoxFuture<'static, ()>> {
        None
    }
}

impl<F: Fn(&Arc<Agent>, &Notice<'_>) + Send + Sync> Observer for F {
    fn notice(&self, agent: &Arc<Agent>, notice: &Notice<'_>) {
        self(agent, notice);
    }
}

impl Scope {
    pub(crate) fn observe(
        &self,
        observer: impl Fn(&Arc<Agent>, &Notice<'_>) + Send + Sync + 'static,
    ) -> Registration {
        self.add::<Arc<dyn Observer>>(Arc::new(observer))
    }
}

impl Agent {
    pub(super) fn observers(&self) -> Vec<Arc<dyn Observer>> {
        let mut observers = self.scope.all();
        observers.extend(self.scope.inherited_observers(Reach::Everything));
        observers
    }

    pub(crate) fn notify(self: &Arc<Self>, notice: &Notice<'_>) {
        self.observers().iter().for_each(|observer| observer.notice(self, notice));
    }

    /// Waits until observers have handled every notice, since they may change the inbox, the tools or the prompt.
    pub(crate) async fn settle(&self) {
        for pending in
            self.observers().iter().filter_map(|observer| observer.caught_up(self)).collect::<Vec<_>>()
        {
            pending.await;
        }
    }
}
