//! A shared limit on the concurrent requests of all child agents, whichever run or tool started them.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Semaphore;

use crate::agent::{Agent, Generate, Listener, Next, Order, Purpose, Scope};
use crate::base::Failure;
use crate::llm::Reply;
use crate::services::subagents::RunProgram;

/// A slot is held for one request, so a child that waits for children of its own holds none.
/// An agent uses the instance in its innermost scope.
#[derive(Clone)]
pub(crate) struct ChildSlots(Arc<Semaphore>);

impl ChildSlots {
    pub(crate) fn new(count: usize) -> Self {
        Self(Arc::new(Semaphore::new(count.min(Semaphore::MAX_PERMITS))))
    }

    pub(crate) fn install(scope: &Scope, count: usize) {
        // A preset may have its own workflow engine. Listen only once, so that a request takes only one slot.
        if scope.nearest::<Self>().is_none() {
            scope.listen::<Generate>(Order::Last, TakeSlot);
            scope.listen::<RunProgram>(Order::Last, TakeSlot);
        }
        scope.add(Self::new(count));
    }
}

struct TakeSlot;

#[async_trait]
impl Listener<Generate> for TakeSlot {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut Generate,
        next: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        let _slot = match agent.scope.nearest().filter(|_| agent.is_child() && hook.purpose == Purpose::Step)
        {
            Some(ChildSlots(slots)) => slots.acquire_owned().await.ok(),
            None => None,
        };
        next.run(hook).await
    }
}

/// Another program's requests cannot be seen, so it holds a slot for as long as it runs.
#[async_trait]
impl Listener<RunProgram> for TakeSlot {
    async fn handle(
        &self,
        agent: &Arc<Agent>,
        hook: &mut RunProgram,
        next: Next<'_, RunProgram>,
    ) -> Result<(), Failure> {
        let _slot = match agent.scope.nearest() {
            Some(ChildSlots(slots)) => slots.acquire_owned().await.ok(),
            None => None,
        };
        next.run(hook).await
    }
}
