//! Stands in for every model while a test runs, so that no request leaves the process.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

use crate::agent::{Agent, Generate, Listener, Next, Scope};
use crate::base::{Code, Failure};
use crate::llm::{Adapter, Block, ModelInfo, Provider, Reply, Request, RetryPolicy, Route, Sink, Usage};

/// A request that waits for the test's next step.
pub(super) struct PendingRequest {
    pub request: Request,
    pub answer: oneshot::Sender<Block>,
}

/// Hands the requests of the agent under test to its script.
pub(super) struct Scripted(pub mpsc::UnboundedSender<PendingRequest>);

#[async_trait]
impl Listener<Generate> for Scripted {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut Generate,
        _: Next<'_, Generate>,
    ) -> Result<Reply, Failure> {
        let (answer, answered) = oneshot::channel();
        // If the test is over, the send fails and drops `answer`, so the await below fails.
        let _ = self.0.send(PendingRequest { request: hook.request.clone(), answer });
        answered.await.map(reply).map_err(|_| Failure::new(Code::Aborted, "the test is over"))
    }
}

fn reply(block: Block) -> Reply {
    Reply { content: vec![block], usage: Usage::default(), truncated: false, payload: None }
}

/// Gives a fixed reply to all other requests: those of children, and of plugins that call a model.
struct FixedReply(Arc<dyn Adapter>);

#[async_trait]
impl Adapter for FixedReply {
    async fn generate(&self, _: &Request, _: Sink<'_>) -> Result<Reply, Failure> {
        Ok(reply(Block::text("Done.")))
    }

    fn check(&self, _: &Route) -> Result<(), Failure> {
        Ok(())
    }

    fn models(&self) -> Vec<ModelInfo> {
        self.0.models()
    }

    fn model(&self, model: &str) -> ModelInfo {
        self.0.model(model)
    }
}

pub(super) fn replace_providers(scope: &Scope) {
    for real in scope.own::<Arc<Provider>>() {
        let adapter = Arc::new(FixedReply(real.adapter.clone()));
        scope.add(Arc::new(Provider::new(&real.name, adapter, RetryPolicy::default())));
    }
}
