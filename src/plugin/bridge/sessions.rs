//! A session as plugins see it. Each event is sent to JavaScript once, when it is first read.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Bridge, Methods, misuse};
use crate::agent::ScopeId;
use crate::plugin::port::to_json;
use crate::session::{Body, Event, Span};

/// An event for JavaScript: its kind, time, whether it has a message, the span that it replaces, and its JSON data.
/// Plugins look at the kind of every event and at the data of few, so that is parsed only when it is read.
#[derive(Serialize)]
struct Shown(String, u64, bool, Option<Span>, String);

fn show_event(Event { time, body, replaces, .. }: &Event, bridge: &Bridge) -> Shown {
    let data = match body {
        Body::Request { header } => {
            let tools = bridge.show_schemas(&header.tools);
            to_json(
                &json!({ "header": { "config": header.config, "system": header.system, "tools": tools } }),
            )
        }
        body => to_json(body),
    };
    Shown(body.kind().to_owned(), *time, body.message().is_some(), *replaces, data)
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
