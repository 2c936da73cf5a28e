//! A session as plugins see it. Its events cross when they are first read, and only once.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Bridge, Methods, misuse};
use crate::agent::ScopeId;
use crate::session::{Body, Event, Span};

fn show_event(event: &Event, bridge: &Bridge) -> Value {
    let data = match &event.body {
        Body::Request { header } => {
            let tools = bridge.show_schemas(&header.tools);
            json!({ "header": { "config": header.config, "system": header.system, "tools": tools } })
        }
        body => json!(body),
    };
    let mut shown = json!({ "type": event.body.kind(), "seq": event.seq, "time": event.time, "data": data });
    if event.body.message().is_some() {
        let replace = |Span { start, end }| json!({ "op": "replace", "start": start, "end": end, "startSeq": start, "endSeq": end });
        shown["surfaceOp"] = event.replaces.map_or(json!("append"), replace);
    }
    shown
}

#[derive(Deserialize)]
struct Append {
    agent: ScopeId,
    kind: String,
    data: Value,
    replaces: Option<Span>,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("session.events", |bridge, (id, from)| {
        let events = bridge.live_agent(id).map(|agent| agent.session.events_from(from)).unwrap_or_default();
        Ok(events.iter().map(|event| show_event(event, bridge)).collect::<Vec<_>>())
    });
    methods.now("session.messages", |bridge, id| Ok(bridge.agent(id)?.session.messages()));
    methods.now("session.surface", |bridge, id| {
        Ok(bridge.agent(id)?.session.shown().iter().map(|shown| shown.seq).collect::<Vec<_>>())
    });
    methods.now("session.flush", |bridge, id| bridge.agent(id)?.checkpoint());
    methods.now("session.append", |bridge, Append { agent, kind, data, replaces }| {
        let body = Body::read(&kind, data)
            .map_err(|error| misuse(format!("cannot append a {kind} event: {error}")))?;
        if body.message().is_none() && !matches!(body, Body::Call(_) | Body::Other { .. }) {
            return Err(misuse(format!("only the loop may append a {kind} event")));
        }
        Ok(bridge.agent(agent)?.record_replacing(body, replaces).seq)
    });
}
