//! The messages that a model sees, derived from a session's events.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::Value;

use super::{Body, Event, RequestHeader};
use crate::llm::{Message, Role, estimate_tokens};

/// A key in the `source` of a message that replaces a span. It lists the `seq`s of the messages in that span that
/// are kept, which go before the replacement.
pub(crate) const KEPT_SEQS: &str = "keptSeqs";

/// A message with the `seq` of its event.
#[derive(Clone)]
pub(crate) struct HistoryEntry {
    pub seq: u64,
    pub message: Arc<Message>,
}

/// The provider's token count for the conversation, and our own estimate at the same moment.
#[derive(Clone, Copy)]
struct Counted {
    tokens: u64,
    estimate: u64,
}

#[derive(Default)]
pub(super) struct History {
    shown: Vec<HistoryEntry>,
    /// The context messages in `shown` (user role, but not from the user), kept apart for fast lookup.
    context: Vec<Arc<Message>>,
    /// The latest `Body::Other` event of each kind. Features keep their state in these, and read it at every step.
    latest: HashMap<String, Arc<Event>>,
    /// The index in `shown` at which this step's next leading message is inserted. See `Source::leading`.
    lead: usize,
    /// The estimated number of tokens in `shown`.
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
        let entry = HistoryEntry { seq: event.seq, message: message.clone() };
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
            && !reply.usage.estimated
        {
            self.counted = Some(Counted { tokens: reply.usage.total(), estimate: self.estimate });
        }
    }

    fn replace(&mut self, range: RangeInclusive<usize>, entry: HistoryEntry) {
        let seqs = entry.message.source.details.get(KEPT_SEQS).and_then(Value::as_array);
        let stays = |shown: &HistoryEntry| seqs.is_some_and(|seqs| seqs.contains(&shown.seq.into()));
        let (kept, gone): (Vec<_>, Vec<_>) = self.shown[range.clone()].iter().cloned().partition(stays);
        self.estimate -= gone.iter().map(|shown| shown.message.tokens()).sum::<u64>();
        if entry.message.role != Role::Tool {
            // The provider's count no longer describes the history, so fall back to the estimate.
            self.counted = None;
        }
        self.shown.splice(range, kept.into_iter().chain([entry]));
        self.lead = self.shown.len();
        self.context = self.messages().into_iter().filter(|message| is_context(message)).collect();
    }

    pub(super) fn shown(&self) -> Vec<HistoryEntry> {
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
