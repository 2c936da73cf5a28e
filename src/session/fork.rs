//! Copies a stored session into a new one.

use std::io;
use std::sync::Arc;

use serde_json::json;

use super::{Body, Event, Folder, Header, Log, Session, Stored, TurnEnd, now_ms, repair};
use crate::base::Home;

/// The events that record a user's choices. A fork has those in force, even if it leaves out the turn that has them.
const CHOICES: [&str; 4] = ["sandbox/mode", "approval/policy", "model/selection", "plan/mode"];

impl Folder {
    /// Copies the finished turns, or with none, the first so far. This works even while the session is in use.
    pub(crate) fn fork(&self, home: &Home) -> io::Result<Self> {
        let (stored, fork) = (Stored::read(&self.log())?, Self::fresh(home));
        let events = &stored.events;
        let has_finished_a_turn = events.iter().any(|event| matches!(event.body, Body::TurnEnd(_)));
        let count = if has_finished_a_turn { finished_turns(events) } else { finished_steps(events) };
        let session = stored.fork(count, &fork);
        self.given_title()?.iter().try_for_each(|title| fork.write_title(title))?;
        session.sync().map(|()| fork)
    }
}

impl Stored {
    /// A top-level session in `folder` that starts with the first `count` events. It is not written yet.
    pub(crate) fn fork(self, count: usize, folder: &Folder) -> Session {
        let Self { header, events } = self;
        let header = Header {
            id: folder.id.clone(),
            created_at: now_ms(),
            forked_from: Some(header.id.clone()),
            parent_session: None,
            delegation_depth: 0,
            ..header
        };
        let (kept, left_out) = events.split_at(count.min(events.len()));
        let session = Session::new(header, Log::new(folder.log(), None));
        session.adopt(kept);
        for mut body in repair::closing(kept) {
            if let Body::TurnEnd(ended) = &mut body {
                ended.reason = TurnEnd::Aborted;
            }
            session.append(body, None);
        }
        for event in left_out.iter().filter(|event| CHOICES.contains(&event.body.kind())) {
            session.append(event.body.clone(), None);
        }
        session.end_seed();
        session
    }
}

impl Session {
    /// Starts a new session with the finished turns among another's `events`.
    pub(crate) fn seed(&self, events: &[Arc<Event>]) {
        self.adopt(&events[..finished_turns(events)]);
        self.end_seed();
    }

    pub(crate) fn end_seed(&self) {
        self.append(Body::other("session/end-seed", json!({})), None);
    }
}

/// How many events come before a turn that is under way.
fn finished_turns(events: &[Arc<Event>]) -> usize {
    let last = events.iter().rposition(|event| matches!(event.body, Body::TurnStart(_) | Body::TurnEnd(_)));
    last.filter(|last| matches!(events[*last].body, Body::TurnStart(_))).unwrap_or(events.len())
}

/// How many events come before a reply whose tool calls are under way.
fn finished_steps(events: &[Arc<Event>]) -> usize {
    let last = events.iter().rposition(|event| matches!(event.body, Body::Assistant(_) | Body::StepEnd(_)));
    last.filter(|last| matches!(events[*last].body, Body::Assistant(_))).unwrap_or(events.len())
}
