//! A session as plugins see it. Each event is sent to JavaScript once, when it is first read.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Bridge, Held, Methods, misuse};
use crate::agent::ScopeId;
use crate::base::Failure;
use crate::plugin::port::to_json;
use crate::session::{Body, Event, Session, Span};

/// An event for JavaScript: its kind, time, whether it has a message, the span that it replaces, and its JSON data.
/// Plugins look at the kind of every event and at the data of few, so that is parsed only when it is read.
#[derive(Serialize)]
pub(super) struct Shown(String, u64, bool, Option<Span>, String);

impl Shown {
    fn new(Event { time, body, replaces, .. }: &Event, data: &impl Serialize) -> Self {
        Self(body.kind().to_owned(), *time, body.message().is_some(), *replaces, to_json(data))
    }

    /// With the schemas of tools written out, for a log that is not kept in memory.
    pub(super) fn whole(event: &Event) -> Self {
        Self::new(event, &event.body)
    }
}

fn show_event(event: &Event, bridge: &Bridge) -> Shown {
    let Body::Request { header } = &event.body else { return Shown::whole(event) };
    let tools = bridge.show_schemas(&header.tools);
    Shown::new(
        event,
        &json!({ "header": { "config": header.config, "system": header.system, "tools": tools } }),
    )
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Owner {
    Agent(ScopeId),
    /// The session came from `sessions.create` or `fork`, and has no agent.
    Plugin {
        held: Held,
    },
}

impl Owner {
    fn with_session<T>(self, bridge: &Bridge, read: impl FnOnce(&Session) -> T) -> Result<T, Failure> {
        Ok(match self {
            Self::Agent(id) => read(&bridge.agent(id)?.session),
            Self::Plugin { held } => read(&*bridge.held::<Session>(held)?),
        })
    }
}

#[derive(Deserialize)]
struct Append {
    agent: Owner,
    kind: String,
    data: Value,
    replaces: Option<Span>,
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("session.events", |bridge, (owner, from): (Owner, u64)| {
        let events = owner.with_session(bridge, |session| session.events_from(from)).unwrap_or_default();
        Ok(events.iter().map(|event| show_event(event, bridge)).collect::<Vec<_>>())
    });
    methods.now("session.messages", |bridge, owner: Owner| owner.with_session(bridge, Session::messages));
    methods.now("session.surface", |bridge, owner: Owner| {
        Ok(owner.with_session(bridge, Session::shown)?.iter().map(|shown| shown.seq).collect::<Vec<_>>())
    });
    methods.now("session.flush", |bridge, id| bridge.agent(id)?.checkpoint());
    methods.now("session.append", |bridge, Append { agent: owner, kind, data, replaces }| {
        let body = Body::read(&kind, data)
            .map_err(|error| misuse(format!("cannot append a {kind} event: {error}")))?;
        let Owner::Agent(agent) = owner else {
            return owner.with_session(bridge, |session| session.append(body, replaces).seq);
        };
        if body.message().is_none() && !matches!(body, Body::Call(_) | Body::Other { .. }) {
            return Err(misuse(format!("only the loop may append a {kind} event")));
        }
        Ok(bridge.agent(agent)?.record_replacing(body, replaces).seq)
    });
}
