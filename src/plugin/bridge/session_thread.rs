//! The plugin thread of one session.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use scopeguard::ScopeGuard;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::paths::ResolvePath;
use super::{Bridge, Methods};
use crate::agent::{Agent, Order, Scope, ScopeId};
use crate::base::{Code, Failure};
use crate::plugin::port::{Export, Inbound};
use crate::plugin::{Plugins, UNLOAD, embedded};
use crate::services::session_thread::{Request, SessionThread};

const ANSWER: Export = Export("dsh/dynamic/runner.js", "answer");
const CHANGE_LIMIT: Duration = Duration::from_secs(30);
/// Less than the harness waits at shutdown, which leaves time for the configured plugins.
const UNLOAD_GRACE: Duration = Duration::from_secs(4);

struct Thread {
    bridge: Arc<Bridge>,
    agent: ScopeId,
    scope: ScopeId,
}

pub(crate) fn start_session_thread(agent: &Arc<Agent>, scope: &Scope) -> Arc<dyn SessionThread> {
    let bridge = Plugins::start(agent.host(), "the other plugins written in this session").bridge;
    bridge.hold_registered(scope.bind(Order::First, ResolvePath));
    // A thread that was halted is parked for good, and cannot remove its own listeners.
    let (stopped, watched) = (bridge.port.until_stopped(), bridge.clone());
    agent.host().runtime().spawn(async move {
        stopped.cancelled().await;
        watched.drop_held();
    });
    Arc::new(Thread { agent: bridge.show_agent(agent), scope: bridge.show_scope(scope), bridge })
}

fn end(bridge: &Bridge, reason: String) {
    bridge.port.stop(reason);
    bridge.port.send(Inbound::Close);
    bridge.drop_held();
}

#[async_trait]
impl SessionThread for Thread {
    async fn ask(&self, request: Request<'_>) -> Result<Value, Failure> {
        let params = json!({ "agent": self.agent, "scope": self.scope, "request": request });
        let answer = self.bridge.port.call::<Value>(ANSWER, &params);
        let (plugin, verb) = match request {
            Request::Start { plugin, .. } => (plugin, "start"),
            Request::Stop { plugin } => (plugin, "stop"),
            _ => return answer.await,
        };
        let cancelled = format!("the {verb} of {plugin} was cancelled");
        let mut unfinished = scopeguard::guard(cancelled, |reason| end(&self.bridge, reason));
        if let Ok(answer) = timeout(CHANGE_LIMIT, answer).await {
            ScopeGuard::into_inner(unfinished);
            return answer;
        }
        *unfinished = format!("{plugin} did not {verb} within {} s", CHANGE_LIMIT.as_secs());
        Err(Failure::new(Code::PluginError, unfinished.as_str()))
    }

    fn failure(&self) -> Option<Failure> {
        self.bridge.port.check_alive().err()
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        let (bridge, unloaded) = (self.bridge.clone(), self.bridge.port.call_json(UNLOAD, &()));
        let ending = scopeguard::guard(bridge, |bridge| end(&bridge, "the plugin was stopped".to_owned()));
        if let Ok(host) = self.bridge.host() {
            host.spawn(async move {
                let _ = timeout(UNLOAD_GRACE, unloaded).await;
                drop(ending);
            });
        }
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("types.read", |_, file: String| Ok(embedded::source(&format!("qdsh:types/{file}"))));
}
