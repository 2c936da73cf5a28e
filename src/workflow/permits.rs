//! The width of a run. A child holds a permit while it works, and none while its change waits to land.

use std::sync::Arc;

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

pub(super) struct Permits {
    free: Arc<Semaphore>,
    released: Arc<Notify>,
}

pub(super) struct Permit {
    held: Option<OwnedSemaphorePermit>,
    released: Arc<Notify>,
}

impl Permits {
    pub(super) fn new(width: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(width.min(Semaphore::MAX_PERMITS))), released: Arc::default() }
    }

    /// For a new child. It gets none while a child that was sent back is waiting.
    pub(super) fn try_take(&self) -> Option<Permit> {
        let held = Some(self.free.clone().try_acquire_owned().ok()?);
        Some(Permit { held, released: self.released.clone() })
    }

    /// For a child that was sent back.
    pub(super) async fn take(&self) -> Permit {
        Permit { held: self.free.clone().acquire_owned().await.ok(), released: self.released.clone() }
    }

    pub(super) async fn released(&self) {
        self.released.notified().await;
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.held.take();
        self.released.notify_one();
    }
}
