//! JSON-RPC notifications. Unlike a conversation's updates, they also cover its inbox and all descendant agents.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::agent::{Agent, Listener, Next, Notice, Order, Queue, Scope};
use crate::base::Failure;
use crate::llm::Message;
use crate::serve::Output;
use crate::services::subagents::{Ended, RunStarted};
use crate::session::{Event, now_ms};

#[derive(Clone)]
pub(super) struct Relay {
    output: Output,
    /// The children that will end with an `Ended` hook. Others, such as a workflow's, are only disposed.
    subagents: Arc<Mutex<HashSet<String>>>,
}

impl Relay {
    pub(super) fn new(output: Output) -> Self {
        Self { output, subagents: Arc::default() }
    }

    pub(super) fn install(&self, scope: &Scope) {
        let (relay, next_seq) = (self.clone(), Mutex::new(None));
        scope.observe(move |agent, notice| relay.notice(agent, notice, &mut next_seq.lock()));
        scope.listen::<RunStarted>(Order::First, self.clone());
        scope.listen::<Ended>(Order::First, self.clone());
    }

    fn notify(&self, method: &str, params: Value) {
        self.output.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    fn notice(&self, agent: &Agent, notice: &Notice<'_>, next_seq: &mut Option<u64>) {
        let (id, parent) = (agent.id(), agent.session.header.parent_session.as_deref());
        let next_seq = next_seq.get_or_insert_with(|| {
            if parent.is_some() {
                self.notify("subagent.started", json!({ "parentSessionId": parent, "childSessionId": id }));
            }
            if let Notice::Event(event) = notice { event.seq } else { agent.session.next_seq() }
        });
        let send = |event: Value| self.notify("session.event", json!({ "sessionId": id, "event": event }));
        // Plugins append from another thread, so notices can arrive out of order. Read the events from the log.
        for event in agent.session.events_from(*next_seq) {
            *next_seq += 1;
            send(shown(&event));
        }
        match *notice {
            Notice::Inserted(message, queue) => send(receipt(agent, message, queue)),
            Notice::Status(status) => {
                self.notify("session.status", json!({ "sessionId": id, "status": status }))
            }
            Notice::Disposed => {
                if let (Some(parent), false) = (parent, self.subagents.lock().remove(id)) {
                    let run = RunStarted::new(id, "spawn");
                    self.finished(parent, &Ended::new(agent, run, agent.answer().err()));
                }
            }
            _ => {}
        }
    }

    fn finished(&self, parent: &str, Ended { run, stop_reason, last_assistant_message, error, .. }: &Ended) {
        let params = json!({
            "provider": run.provider,
            "agentId": run.id,
            "parentSessionId": parent,
            "childSessionId": run.id,
            "status": if error.is_none() { "ok" } else { "error" },
            "stopReason": stop_reason,
            "lastAssistantMessage": last_assistant_message,
        });
        self.notify("subagent.finished", params);
    }
}

fn shown(Event { seq, time, body, replaces }: &Event) -> Value {
    let mut event = json!({ "type": body.kind(), "seq": seq, "time": time, "data": body });
    if body.message().is_some() {
        event["surfaceOp"] = match replaces {
            Some(span) => json!({ "op": "replace", "startSeq": span.start, "endSeq": span.end }),
            None => json!("append"),
        };
    }
    event
}

/// Acknowledges a queued message, which starts a run for the client. The inbox is not logged, so it has no `seq`.
fn receipt(agent: &Agent, message: &Message, queue: Queue) -> Value {
    let start = agent.waiting(queue).iter().position(|waiting| waiting.id == message.id).unwrap_or_default();
    let data = json!({ "target": queue, "start": start, "inserted": [message] });
    json!({ "type": "agent/inbox/spliced", "time": now_ms(), "data": data })
}

#[async_trait]
impl Listener<RunStarted> for Relay {
    async fn handle(
        &self,
        _: &Arc<Agent>,
        hook: &mut RunStarted,
        next: Next<'_, RunStarted>,
    ) -> Result<(), Failure> {
        self.subagents.lock().insert(hook.id.clone());
        next.run(hook).await
    }
}

#[async_trait]
impl Listener<Ended> for Relay {
    async fn handle(
        &self,
        parent: &Arc<Agent>,
        hook: &mut Ended,
        next: Next<'_, Ended>,
    ) -> Result<(), Failure> {
        self.finished(parent.id(), hook);
        next.run(hook).await
    }
}
