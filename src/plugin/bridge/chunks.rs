//! A `session/event` listener. It gets each logged event, and the deltas of a reply in batches, from which
//! `js/dsh/chunks.js` makes `assistant/chunk` events.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::notices::{catch_up, deliver};
use super::{Callback, Function, Methods};
use crate::agent::{Agent, Notice, Observer, Reach, ScopeId};
use crate::base::{Failure, read_text};
use crate::llm::Delta;
use crate::session::Body;

/// How long a delta waits for others. Waking the plugin thread for each would cost more than the rest of a step.
const BATCH_DELAY: Duration = Duration::from_millis(50);

/// Consecutive deltas of one kind.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Piece {
    Text(String),
    Reasoning(String),
    Retry(Failure),
}

struct Batches {
    listener: Callback,
    /// The undelivered pieces of each agent. An entry has a timer running.
    waiting: Mutex<HashMap<ScopeId, Vec<Piece>>>,
}

impl Batches {
    fn add(self: &Arc<Self>, agent: &Arc<Agent>, delta: Delta<'_>) {
        let (id, mut waiting) = (agent.scope.id(), self.waiting.lock());
        let pieces = waiting.entry(id).or_insert_with(|| {
            let (batches, waiter) = (Arc::downgrade(self), Arc::downgrade(agent));
            // Not one of the host's tasks, since shutdown need not wait for it.
            agent.host().runtime().spawn(async move {
                tokio::time::sleep(BATCH_DELAY).await;
                let Some(batches) = batches.upgrade() else { return };
                let pieces = batches.take(id);
                if let Some(agent) = waiter.upgrade().filter(|_| !pieces.is_empty()) {
                    let horizon = agent.session.next_seq();
                    deliver(&batches.listener, &agent, &json!({ "pieces": pieces }), horizon, None);
                }
            });
            Vec::new()
        });
        match (pieces.last_mut(), delta) {
            (Some(Piece::Text(text)), Delta::Text(more))
            | (Some(Piece::Reasoning(text)), Delta::Reasoning(more)) => text.push_str(more),
            (_, Delta::Text(text)) => pieces.push(Piece::Text(text.to_owned())),
            (_, Delta::Reasoning(text)) => pieces.push(Piece::Reasoning(text.to_owned())),
            (_, Delta::Retry(failure)) => pieces.push(Piece::Retry(failure.clone())),
            (_, Delta::Wait { .. }) => {}
        }
    }

    fn take(&self, agent: ScopeId) -> Vec<Piece> {
        self.waiting.lock().remove(&agent).unwrap_or_default()
    }
}

struct EventWatcher(Arc<Batches>);

impl Observer for EventWatcher {
    fn notice(&self, agent: &Arc<Agent>, notice: &Notice<'_>) {
        match *notice {
            Notice::Delta(delta) => self.0.add(agent, delta),
            Notice::Event(event) => {
                let ends_reply = matches!(event.body, Body::Assistant(_) | Body::StepEnd(_));
                let pieces = if ends_reply { self.0.take(agent.scope.id()) } else { Vec::new() };
                let shown = json!({ "seq": event.seq, "pieces": pieces });
                deliver(&self.0.listener, agent, &shown, event.seq + 1, None);
            }
            _ => {}
        }
    }

    fn reach(&self) -> Reach {
        Reach::Everything
    }

    fn caught_up(&self, agent: &Agent) -> Option<BoxFuture<'static, ()>> {
        catch_up(&self.0.listener.bridge, agent)
    }
}

#[derive(Deserialize)]
struct Follow {
    scope: ScopeId,
    listener: Function,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("chunks.sourceIfNamed", |_, file: PathBuf| {
        Ok(read_text(&file).ok().filter(|source| source.contains("assistant/chunk")))
    });
    methods.now("chunks.follow", |bridge, Follow { scope, listener }| {
        let watcher =
            EventWatcher(Arc::new(Batches { listener: listener.bind(bridge), waiting: Mutex::default() }));
        bridge.register::<Arc<dyn Observer>>(scope, Arc::new(watcher))
    });
}
