//! An adaptive limit on concurrent requests to one provider. It starts unlimited, and is lowered by HTTP 429s.

use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use dashmap::DashMap;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;

use super::width::Width;
use super::{Delta, Sink};
use crate::base::Failure;

#[derive(Default)]
pub(super) struct Limiter {
    state: Mutex<State>,
    /// The `Retry-After` that ends last. It holds all requests.
    pause: watch::Sender<Option<Pause>>,
    /// A fair mutex, so that waiters get their permits in arrival order.
    queue: tokio::sync::Mutex<()>,
    has_room: Notify,
}

#[derive(Default)]
struct State {
    width: Width,
    in_flight: usize,
    answered: u64,
}

#[derive(Clone)]
struct Pause {
    until: Instant,
    cause: Failure,
}

/// Held for one request attempt only, so a child that is waiting for its own children holds no permit.
pub(super) struct Permit<'a>(&'a Limiter);

impl Limiter {
    /// The process-wide limiter of `provider`. Rate limits apply per account, so all runs and sessions share it.
    pub(super) fn of(provider: &str) -> Arc<Self> {
        static LIMITERS: LazyLock<DashMap<String, Arc<Limiter>>> = LazyLock::new(DashMap::new);
        LIMITERS.entry(provider.to_owned()).or_default().clone()
    }

    /// Waits for a permit, and tells `sink` of each pause that holds it up.
    pub(super) async fn enter(&self, sink: Sink<'_>) -> Permit<'_> {
        let (mut pauses, mut admitted) = (self.pause.subscribe(), pin!(self.admit()));
        loop {
            if let Some(Pause { until, cause }) = self.current_pause() {
                sink(Delta::Wait { cause: &cause, delay: until - Instant::now(), outage: false });
            }
            tokio::select! {
                permit = &mut admitted => return permit,
                _ = pauses.changed() => {}
            }
        }
    }

    async fn admit(&self) -> Permit<'_> {
        let _turn = self.queue.lock().await;
        loop {
            if let Some(pause) = self.current_pause() {
                tokio::time::sleep_until(pause.until).await;
                continue;
            }
            {
                let mut state = self.state.lock();
                if state.in_flight < state.width.limit {
                    state.in_flight += 1;
                    return Permit(self);
                }
            }
            self.has_room.notified().await;
        }
    }

    fn current_pause(&self) -> Option<Pause> {
        self.pause.borrow().as_ref().filter(|pause| pause.until > Instant::now()).cloned()
    }

    /// How many requests have been answered.
    pub(super) fn answered(&self) -> u64 {
        self.state.lock().answered
    }
}

impl Permit<'_> {
    pub(super) fn answered(self) {
        let mut state = self.0.state.lock();
        state.answered += 1;
        state.width.answered();
    }

    /// How many other requests are under way.
    pub(super) fn others(&self) -> usize {
        self.0.state.lock().in_flight - 1
    }

    /// Records a 429. Its `Retry-After` pauses all requests, unless it is above `max_wait`.
    pub(super) fn refused(self, cause: &Failure, max_wait: Duration) {
        let served = self.others();
        self.0.state.lock().width.refused(served);
        let wait = cause.retry_after.map(Duration::from_millis).filter(|wait| *wait <= max_wait);
        let Some(until) = wait.and_then(|wait| Instant::now().checked_add(wait)) else { return };
        self.0.pause.send_if_modified(|pause| {
            let is_later = pause.as_ref().is_none_or(|pause| pause.until < until);
            if is_later {
                *pause = Some(Pause { until, cause: cause.clone() });
            }
            is_later
        });
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.state.lock().in_flight -= 1;
        self.0.has_room.notify_one();
    }
}
