//! The time of day, and the pause between two readings of it.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

#[async_trait]
pub(super) trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;

    /// Waits until the time should be read again.
    async fn tick(&self);
}

pub(super) struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        // The log holds milliseconds.
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }

    /// One long timer would be late: it stands still while the machine sleeps, and ignores a change of the clock.
    async fn tick(&self) {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
