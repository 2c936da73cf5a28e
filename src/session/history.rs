//! The messages that a model sees, folded from events.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::Value;

use super::{Body, Event, RequestHeader};
use crate::llm::{Message, Role, estimate_tokens};

/// In the source of a message that replaces a span: the messages of that span which stay, ahead of it.
pub(crate) const KEPT_SEQS: &str = "keptSeqs";

/// A message with the `seq` of its event.
#[derive(Clone)]
pub(crate) struct Shown {
    pub seq: u64,
    pub message: Arc<Message>,
}

/// The size of the conversation as a provider counted it, and the estimate at that moment.
#[derive(Clone, Copy)]
struct Counted {
    tokens: u64,
    estimate: u64,
}

#[derive(Default)]
pub(super) struct History {
    shown: Vec<Shown>,
    /// Those of them that the harness put there, so that looking for one does not scan the rest.
    context: Vec<Arc<Message>>,
    /// The newest event of each kind that features keep their state in. They ask at every step.
    latest: HashMap<String, Arc<Event>>,
    /// Where in `shown` the next leading message of this step goes.
    lead: usize,
    /// The tokens in `shown`.
    estimate: u64,
    counted: Option<Counted>,
    header: Option<Arc<RequestHeader>>,
}

fn is_context(message: &Message) -> bool {
    message.role == Role::User && !message.source.is_user()
}

impl History {
    pub(super) fn apply(&mut self, event: &Arc<Event>) {
        if let Body::Other { kind, .. } = &event.body {
            self.latest.insert(kind.clone(), event.clone());
        }
        if let Body::Request { header } = &event.body {
            self.header = Some(header.clone());
        }
        if let Body::StepStart(_) = &event.body {
            self.lead = self.shown.len();
        }
        let Some(message) = event.body.message() else { return };
        let entry = Shown { seq: event.seq, message: message.clone() };
        let index_of = |seq| self.shown.iter().position(|shown| shown.seq == seq);
        let replaced = event.replaces.and_then(|span| Some(index_of(span.start)?..=index_of(span.end)?));
        self.estimate += message.tokens();
        if let Some(range) = replaced.filter(|range| !range.is_empty()) {
            self.replace(range, entry);
        } else {
            if message.source.leads() {
                self.shown.insert(self.lead, entry);
                self.lead += 1;
            } else {
                self.shown.push(entry);
            }
            if message.role != Role::User {
                // Nothing may come between a call and its result.
                self.lead = self.shown.len();
            }
            self.context.extend(is_context(message).then(|| message.clone()));
        }
        if let Body::Assistant(reply) = &event.body
            && reply.usage.prompt() > 0
        {
            self.counted = Some(Counted { tokens: reply.usage.total(), estimate: self.estimate });
        }
    }

    fn replace(&mut self, range: RangeInclusive<usize>, entry: Shown) {
        let seqs = entry.message.source.details.get(KEPT_SEQS).and_then(Value::as_array);
        let stays = |shown: &Shown| seqs.is_some_and(|seqs| seqs.contains(&shown.seq.into()));
        let (kept, gone): (Vec<_>, Vec<_>) = self.shown[range.clone()].iter().cloned().partition(stays);
        self.estimate -= gone.iter().map(|shown| shown.message.tokens()).sum::<u64>();
        if entry.message.role != Role::Tool {
            // Little is left of what the provider counted.
            self.counted = None;
        }
        self.shown.splice(range, kept.into_iter().chain([entry]));
        self.lead = self.shown.len();
        self.context = self.messages().into_iter().filter(|message| is_context(message)).collect();
    }

    pub(super) fn shown(&self) -> Vec<Shown> {
        self.shown.clone()
    }

    pub(super) fn messages(&self) -> Vec<Arc<Message>> {
        self.shown.iter().map(|shown| shown.message.clone()).collect()
    }

    pub(super) fn tokens(&self) -> u64 {
        if let Some(Counted { tokens, estimate }) = self.counted {
            return tokens.saturating_add(self.estimate).saturating_sub(estimate);
        }
        let fixed = self.header.as_ref().and_then(|header| serde_json::to_string(header).ok());
        self.estimate + estimate_tokens(&fixed.unwrap_or_default()) as u64
    }

    pub(super) fn latest_data(&self, kind: &str) -> Option<Value> {
        let Body::Other { data, .. } = &self.latest.get(kind)?.body else { return None };
        Some(data.clone().into())
    }

    pub(super) fn context_from(&self, kind: &str) -> Vec<Arc<Message>> {
        self.context.iter().filter(|message| message.source.kind == kind).cloned().collect()
    }
}
