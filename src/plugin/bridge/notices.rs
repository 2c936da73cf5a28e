//! A JavaScript listener as an observer.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};

use super::results::show_result;
use super::{Bridge, Callback, Function, Methods};
use crate::agent::{Agent, Call, Notice, Observer, Reach, ScopeId};
use crate::plugin::port::Export;
use crate::session::{Body, TurnEnd, TurnEnded};

const BARRIER: Export = Export("host/callbacks.js", "barrier");

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Topic {
    Started,
    Status,
    Inserted,
    Claimed,
    Discarded,
    Event,
    Failed,
    ToolResult,
    Disposed,
}

struct Watcher {
    topic: Topic,
    callback: Callback,
}

/// Each queued notice holds a clone, so the reference count shows whether the agent must wait for listeners.
#[derive(Default)]
struct InFlight(Arc<()>);

/// Resolves once JavaScript has handled every message so far.
pub(super) fn barrier(bridge: &Bridge) -> BoxFuture<'static, ()> {
    // Ignore errors: if the thread has stopped, the next step or tool call reports it.
    bridge.port.call_json(BARRIER, &()).map(drop).boxed()
}

/// Queues a notice for a listener, which sees the first `horizon` events of the session. `call` is kept alive.
pub(super) fn deliver(
    listener: &Callback,
    agent: &Arc<Agent>,
    shown: &Value,
    horizon: u64,
    call: Option<Arc<Call>>,
) {
    let keep = (agent.clone(), call, agent.scope.state::<InFlight>().0.clone());
    listener.notify(Some(agent), &(shown, horizon), Some(Box::new(keep)));
}

/// A [`barrier`], if a notice of `agent` is still queued.
pub(super) fn catch_up(bridge: &Bridge, agent: &Agent) -> Option<BoxFuture<'static, ()>> {
    (Arc::strong_count(&agent.scope.state::<InFlight>().0) > 1).then(|| barrier(bridge))
}

impl Watcher {
    fn show(&self, notice: &Notice<'_>) -> Option<Value> {
        Some(match (self.topic, notice) {
            (Topic::Started, Notice::Started) | (Topic::Disposed, Notice::Disposed) => json!({}),
            (Topic::Status, Notice::Status(status)) => json!({ "status": status }),
            (Topic::Inserted, Notice::Inserted(message, target)) => {
                json!({ "message": message, "target": target })
            }
            (Topic::Claimed, Notice::Claimed { message, turn }) => {
                json!({ "message": message, "turn": turn })
            }
            (Topic::Discarded, Notice::Discarded(message)) => json!({ "message": message }),
            (Topic::Event, Notice::Event(event)) => json!({ "seq": event.seq }),
            (Topic::Failed, Notice::Event(event)) => match &event.body {
                Body::TurnEnd(TurnEnded { turn, reason: TurnEnd::Error { error } }) => {
                    json!({ "turn": turn, "error": error })
                }
                _ => return None,
            },
            (Topic::ToolResult, Notice::ToolResult(call, result)) => {
                json!({ "call": self.callback.bridge.show_call(call), "result": show_result(result) })
            }
            _ => return None,
        })
    }
}

impl Observer for Watcher {
    fn notice(&self, agent: &Arc<Agent>, notice: &Notice<'_>) {
        let Some(shown) = self.show(notice) else { return };
        let (call, horizon) = match notice {
            Notice::Event(event) => (None, event.seq + 1),
            Notice::ToolResult(call, _) => (Some(Arc::clone(call)), agent.session.next_seq()),
            _ => (None, agent.session.next_seq()),
        };
        deliver(&self.callback, agent, &shown, horizon, call);
    }

    fn reach(&self) -> Reach {
        match self.topic {
            Topic::Started => Reach::Setup,
            Topic::Event | Topic::ToolResult | Topic::Disposed => Reach::Everything,
            Topic::Status | Topic::Inserted | Topic::Claimed | Topic::Discarded | Topic::Failed => {
                Reach::Nothing
            }
        }
    }

    fn caught_up(&self, agent: &Agent) -> Option<BoxFuture<'static, ()>> {
        catch_up(&self.callback.bridge, agent)
    }
}

#[derive(Deserialize)]
struct Observe {
    scope: ScopeId,
    topic: Topic,
    listener: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("notices.observe", |bridge, Observe { scope, topic, listener }| {
        let watcher = Watcher { topic, callback: listener.bind(bridge) };
        bridge.register::<Arc<dyn Observer>>(scope, Arc::new(watcher))
    });
}
