//! Caches serialised messages and tools, so that building a request body is mostly concatenation.

use std::fmt;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Fingerprint, Message, Quirks};

/// The serialised forms of a value, one for each kind of endpoint that it was sent to.
///
/// The cache is not part of the value: a clone starts empty, and all caches compare equal.
#[derive(Default)]
pub(crate) struct WireCache {
    first: OnceLock<Box<Entry>>,
    pub(super) fingerprint: OnceLock<Fingerprint>,
    /// The latest changed copy of a message, which has serialised forms of its own.
    copy: Mutex<Option<Box<Changed>>>,
}

struct Changed {
    changes: Changes,
    message: Arc<Message>,
}

/// How a message must differ for a provider to take it.
#[derive(PartialEq, Eq)]
pub(super) struct Changes {
    pub drops_payload: bool,
    /// The ids of its calls, or of the call that it answers. Empty if they stay as they are.
    pub call_ids: Vec<String>,
}

struct Entry {
    quirks: Quirks,
    bytes: Box<[u8]>,
    next: WireCache,
}

impl WireCache {
    pub(super) fn get(&self, quirks: Quirks, encode: impl Fn() -> Vec<u8>) -> &[u8] {
        let entry = self
            .first
            .get_or_init(|| Box::new(Entry { quirks, bytes: encode().into(), next: Self::default() }));
        if entry.quirks == quirks { &entry.bytes } else { entry.next.get(quirks, encode) }
    }

    pub(super) fn copy(&self, changes: Changes, make: impl FnOnce(&Changes) -> Message) -> Arc<Message> {
        let mut latest = self.copy.lock();
        if let Some(copy) = latest.as_ref().filter(|copy| copy.changes == changes) {
            return copy.message.clone();
        }
        let message = Arc::new(make(&changes));
        *latest = Some(Box::new(Changed { changes, message: message.clone() }));
        message
    }
}

impl Clone for WireCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for WireCache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for WireCache {}

impl fmt::Debug for WireCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WireCache")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_made_once_for_each_kind_of_endpoint() {
        let other = Quirks { replays_reasoning: false, ..Quirks::DEEPSEEK };
        let cache = WireCache::default();
        assert_eq!(cache.get(Quirks::DEEPSEEK, || b"a".into()), b"a");
        assert_eq!(cache.get(other, || b"b".into()), b"b");
        assert_eq!(cache.get(Quirks::DEEPSEEK, || b"c".into()), b"a");
        assert_eq!(cache.get(other, || b"c".into()), b"b");
        assert_eq!(cache.clone().get(other, || b"c".into()), b"c");
    }
}
