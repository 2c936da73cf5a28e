//! Renames the tool calls of a history whose ids the provider would refuse.

use std::borrow::Cow;
use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::{Dialect, Message, Quirks, Request, Role};

/// Mistral's only length, which every other provider takes too.
const SHORT: usize = 9;
/// OpenAI's limit in Chat Completions.
const MAX_CHAT: usize = 40;
const MAX_OTHER: usize = 64;

/// Walks a history from its start. A new id depends only on what came before, so it is the same in every request.
pub(super) struct CallIds<'a> {
    quirks: Quirks,
    /// A provider whose own ids stay as they are, since some gateways keep data in them.
    trusted: Option<&'a str>,
    /// No id in the history can need a new name.
    is_idle: bool,
    taken: HashSet<Cow<'a, str>>,
    /// The old and new ids of the latest assistant message.
    latest: Vec<(&'a str, String)>,
}

impl<'a> CallIds<'a> {
    pub(super) fn new(request: &'a Request, quirks: Quirks) -> Self {
        let is_lenient = quirks.dialect == Dialect::ChatCompletions && !quirks.short_call_ids;
        let trusted = is_lenient.then_some(request.route.provider.as_str());
        let mut replies = request.messages.iter().filter(|message| message.role == Role::Assistant);
        let is_idle = is_lenient && replies.all(|reply| reply.source.detail("provider") == trusted);
        Self { quirks, trusted, is_idle, taken: HashSet::new(), latest: Vec::new() }
    }

    /// The ids for the calls of `message`, or for the call that it answers. Empty if they stay as they are.
    pub(super) fn renamed(&mut self, message: &'a Message) -> Vec<String> {
        if self.is_idle {
            return Vec::new();
        }
        if message.role != Role::Assistant {
            let found = self.latest.iter().find(|(old, _)| Some(*old) == message.tool_call_id.as_deref());
            return found.map(|(_, new)| new.clone()).into_iter().collect();
        }
        self.latest.clear();
        let is_trusted = self.trusted.is_some() && message.source.detail("provider") == self.trusted;
        for call in message.tool_calls() {
            // Some servers number the calls of each reply from zero, and Anthropic refuses a repeat.
            let is_new = self.taken.insert(call.id.as_str().into());
            if !(is_trusted || is_new && self.accepts(&call.id)) {
                let id = self.unused(&call.id);
                self.latest.push((&call.id, id));
            }
        }
        if self.latest.is_empty() {
            return Vec::new();
        }
        let new_id =
            |id: &String| self.latest.iter().find(|(old, _)| old == id).map_or(id, |(_, new)| new).clone();
        message.tool_calls().map(|call| new_id(&call.id)).collect()
    }

    fn accepts(&self, id: &str) -> bool {
        if self.quirks.short_call_ids {
            return id.len() == SHORT && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        }
        let most = if self.quirks.dialect == Dialect::ChatCompletions { MAX_CHAT } else { MAX_OTHER };
        (1..=most).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
    }

    fn unused(&mut self, old: &str) -> String {
        let mut hash = Sha256::new_with_prefix(old).chain_update((self.taken.len() as u64).to_le_bytes());
        loop {
            let mut id = hex::encode(hash.clone().finalize());
            id.truncate(SHORT);
            if self.taken.insert(id.clone().into()) {
                return id;
            }
            hash.update(id);
        }
    }
}
