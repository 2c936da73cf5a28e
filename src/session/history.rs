//! The messages that a model sees, folded from events.

use std::sync::Arc;

use super::Event;
use crate::llm::{Message, Role};

#[derive(Default)]
pub(super) struct History {
    /// Each message with the `seq` of its event.
    shown: Vec<(u64, Arc<Message>)>,
    /// Those of them that the harness put there, so that looking for one does not scan the rest.
    context: Vec<Arc<Message>>,
}

fn is_context(message: &Message) -> bool {
    message.role == Role::User && !message.source.is_user()
}

impl History {
    pub(super) fn apply(&mut self, event: &Event) {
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

    pub(super) fn context_from(&self, kind: &str) -> Vec<Arc<Message>> {
        self.context.iter().filter(|message| message.source.kind == kind).cloned().collect()
    }
}
