//! The `agents` service, and the agent and its inbox as plugins see them.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::Methods;
use super::notices::barrier;
use super::stored_sessions::show_header;
use crate::agent::{Queue, ScopeId, Status};
use crate::llm::Message;
use crate::services::subagents::END_OF_SEED;

#[derive(Deserialize)]
struct Send {
    agent: ScopeId,
    message: Arc<Message>,
    target: Queue,
    wake: bool,
}

#[derive(Deserialize)]
struct Insert {
    agent: ScopeId,
    message: Arc<Message>,
    target: Queue,
    /// None appends.
    index: Option<usize>,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("agents.list", |bridge, ()| {
        Ok(bridge.host()?.agents().iter().map(|agent| bridge.show_agent(agent)).collect::<Vec<_>>())
    });
    methods.now("agents.get", |bridge, id: String| {
        Ok(bridge.agent_of(&id)?.map(|agent| bridge.show_agent(&agent)))
    });
    methods.now("agent.describe", |bridge, id| {
        let agent = bridge.agent(id)?;
        let mut header = show_header(&agent.session.header);
        if agent.session.latest_data(END_OF_SEED).is_some() {
            let events = agent.session.events_from(0);
            header["seedLength"] = json!(events.iter().rposition(|event| event.body.kind() == END_OF_SEED));
        }
        if agent.session.header.parent_session.is_some() {
            header["origin"] = json!("subagent");
        }
        Ok(json!({ "header": header, "route": agent.route() }))
    });
    methods.now("agent.route", |bridge, id| Ok(bridge.live_agent(id).map(|agent| agent.route())));
    methods.now("agent.status", |bridge, id| {
        Ok(bridge.live_agent(id).map_or(Status::Idle, |agent| agent.status()))
    });
    // Input for an agent that has ended is dropped without an error, since it may come from a late timer.
    methods.now("agent.send", |bridge, Send { agent, message, target, wake }| {
        Ok(bridge.live_agent(agent).map(|agent| agent.send(message, target, wake)))
    });
    methods.now("agent.cancel", |bridge, (id, keep_inbox): (ScopeId, bool)| {
        let Some(agent) = bridge.live_agent(id) else { return Ok(()) };
        // The calling code may queue another turn next, so the agent is not finished until that code has yielded.
        let (expected, yielded) = (agent.expect_wakeup(), barrier(bridge));
        agent.host().runtime().spawn(async move {
            yielded.await;
            drop(expected);
        });
        if keep_inbox {
            agent.interrupt();
        } else {
            agent.cancel();
        }
        Ok(())
    });
    methods.later("agent.whenIdle", async |request, id| {
        if let Some(agent) = request.bridge.live_agent(id) {
            agent.idle().await;
        }
        Ok(())
    });
    methods.now("inbox.list", |bridge, (id, target)| {
        Ok(bridge.live_agent(id).map(|agent| agent.waiting(target)).unwrap_or_default())
    });
    methods.now("inbox.insert", |bridge, Insert { agent, message, target, index }| {
        Ok(bridge
            .live_agent(agent)
            .map(|agent| agent.enqueue_at(target, index.unwrap_or(usize::MAX), message)))
    });
    methods.now("inbox.remove", |bridge, (id, message): (ScopeId, String)| {
        Ok(bridge.live_agent(id).and_then(|agent| agent.withdraw(&message)))
    });
}
