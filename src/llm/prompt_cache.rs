//! Asks a provider to cache the start of a prompt.

use sha2::Digest;

use super::{Caching, Quirks, Request, Retention};

/// How many user turns get a breakpoint: the latest writes the cache, and the previous one reads it. With the system
/// prompt and the shared messages, that makes the four that Anthropic and Bedrock allow.
pub(super) const MARKED_TURNS: usize = 2;

impl Request {
    /// How many messages come before the task. The children of a fan-out have them in common.
    pub(super) fn shared_messages(&self) -> usize {
        self.messages.iter().take_while(|message| message.source.leads()).count()
    }

    /// OpenAI sends requests with the same key to the same cache. It is a hash of what siblings share, so it says
    /// nothing that the request does not.
    pub(super) fn cache_key(&self, quirks: Quirks) -> Option<String> {
        let is_keyed = matches!(quirks.caching, Caching::Key | Caching::Breakpoints);
        (is_keyed && quirks.retention != Retention::None).then(|| {
            let mut hash = self.preamble_hash();
            self.messages[..self.shared_messages()].iter().for_each(|each| hash.update(each.fingerprint()));
            hex::encode(&hash.finalize()[..16])
        })
    }
}

/// Adds `cache_control` to the content block that `json` ends in, before the last `closing` bytes.
pub(super) fn mark(json: &mut Vec<u8>, closing: usize, retention: Retention) {
    let member = match retention {
        Retention::None => return,
        Retention::Short => r#","cache_control":{"type":"ephemeral"}"#,
        Retention::Long => r#","cache_control":{"type":"ephemeral","ttl":"1h"}"#,
    };
    add_member(json, closing, member);
}

pub(super) fn add_member(json: &mut Vec<u8>, closing: usize, member: &str) {
    let end = json.split_off(json.len() - closing);
    json.extend_from_slice(member.as_bytes());
    json.extend_from_slice(&end);
}
