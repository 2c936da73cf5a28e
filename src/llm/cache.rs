//! Caches serialised messages and tools, so that building a request body is mostly concatenation.

use std::fmt;
use std::sync::OnceLock;

use super::{Fingerprint, Quirks};

/// The serialised forms of a value, one for each kind of endpoint that it was sent to.
///
/// The cache is not part of the value: a clone starts empty, and all caches compare equal.
#[derive(Default)]
pub(crate) struct WireCache {
    first: OnceLock<Box<Entry>>,
    pub(super) fingerprint: OnceLock<Fingerprint>,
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
