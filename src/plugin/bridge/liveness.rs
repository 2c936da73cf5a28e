//! Fails closed: plugin guards stop with the plugin thread, so agents must stop too.

use std::sync::Arc;

use async_trait::async_trait;

use super::Bridge;
use super::paths::ResolvePath;
use crate::agent::{Agent, Call, Guard, Listener, Next, Order, PreStep};
use crate::base::Failure;
use crate::llm::Message;
use crate::plugin::port::Port;

struct Alive(Port);

#[async_trait]
impl Guard for Alive {
    async fn deny_reason(&self, _: &Arc<Call>) -> Result<Option<String>, Failure> {
        self.0.check_alive().map(|()| None)
    }
}

#[async_trait]
impl Listener<PreStep> for Alive {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut PreStep,
        next: Next<'_, PreStep>,
    ) -> Result<Option<Vec<Arc<Message>>>, Failure> {
        self.0.check_alive()?;
        next.run(hook).await
    }
}

impl Bridge {
    /// From now on, no step starts and no tool runs once the thread has stopped, and file calls have a path.
    pub(in crate::plugin) fn fail_closed(&self) {
        let Ok(host) = self.host() else { return };
        self.fails_closed.call_once(|| {
            host.scope.add::<Arc<dyn Guard>>(Arc::new(Alive(self.port.clone())));
            host.scope.listen(Order::First, Alive(self.port.clone()));
            host.scope.listen(Order::First, ResolvePath);
        });
    }
}
