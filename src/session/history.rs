//! The messages that a model sees, folded from events.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::{Body, Event};
use crate::llm::{Message, Role};

#[derive(Default)]
pub(super) struct History {
    /// Each message with the `seq` of its event.
    shown: Vec<(u64, Arc<Message>)>,
    /// Those of them that the harness put there, so that looking for one does not scan the rest.
    context: Vec<Arc<Message>>,
    /// The newest event of each kind that features keep their state in. They ask at every step.
    latest: HashMap<String, Arc<Event>>,
}

fn is_context(message: &Message) -> bool {
    message.role == Role::User && !message.source.is_user()
}

impl History {
    pub(super) fn apply(&mut self, event: &Arc<Event>) {
        if let Body::Other { kind, .. } = &event.body {
            self.latest.insert(kind.clone(), event.clone());
        }
        let Some(message) = event.body.message() else { return };
        let index_of = |seq| self.shown.iter().position(|(shown, _)| *shown == seq);
        let replaced = event.replaces.and_then(|span| Some(index_of(span.start)?..=index_of(span.end)?));
        if let Some(range) = replaced.filter(|range| !range.is_empty()) {
            self.shown.splice(range, [(event.seq, message.clone())]);
            self.context = self.messages().into_iter().filter(|message| is_context(message)).collect();
        } else {
            self.shown.push((event.seq, message.clone()));
            self.context.extend(is_context(message).then(|| message.clone()));
        }
    }

    pub(super) fn messages(&self) -> Vec<Arc<Message>> {
        self.shown.iter().map(|(_, message)| message.clone()).collect()
    }

    pub(super) fn latest_data(&self, kind: &str) -> Option<Value> {
        let Body::Other { data, .. } = &self.latest.get(kind)?.body else { return None };
        Some(data.clone().into())
    }

    pub(super) fn context_from(&self, kind: &str) -> Vec<Arc<Message>> {
        self.context.iter().filter(|message| message.source.kind == kind).cloned().collect()
    }
}
