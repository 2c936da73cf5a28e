//! A shared counter, with which the fake model holds one request until others have arrived.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::wait_until;

/// Clones share the count.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    /// Returns the count from before the increment.
    pub fn increment(&self) -> usize {
        self.0.fetch_add(1, SeqCst)
    }

    pub fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    #[track_caller]
    pub fn wait_for(&self, count: usize) {
        wait_until(&format!("the count reaches {count}"), || self.get() >= count);
    }

    /// Blocks until `count` callers have arrived. Later callers pass at once.
    #[track_caller]
    pub fn barrier(&self, count: usize) {
        self.increment();
        self.wait_for(count);
    }
}
