//! An adaptive limit on concurrent requests to one provider. It starts unlimited, and is lowered by HTTP 429s.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use dashmap::DashMap;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

/// The most rounds of successful requests to wait before raising the limit again.
const MAX_COOLDOWN_ROUNDS: usize = 32;

#[derive(Default)]
pub(super) struct Limiter {
    state: Mutex<State>,
    /// A fair mutex, so that waiters get their permits in arrival order.
    queue: tokio::sync::Mutex<()>,
    has_room: Notify,
}

#[derive(Default)]
struct State {
    width: AdaptiveLimit,
    in_flight: usize,
    answered: u64,
    paused_until: Option<Instant>,
}

/// On a 429, drops to the number of requests still in flight. Then grows by steps that double until the next 429.
#[derive(Debug)]
struct AdaptiveLimit {
    limit: usize,
    /// The size of the last increase; 0 after a 429.
    step: usize,
    /// Rounds of `limit` successes to wait before the next increase. It doubles when an increase causes a 429.
    cooldown_rounds: usize,
    streak: usize,
}

impl Default for AdaptiveLimit {
    fn default() -> Self {
        Self { limit: usize::MAX, step: 0, cooldown_rounds: 1, streak: 0 }
    }
}

impl AdaptiveLimit {
    fn refused(&mut self, served: usize) {
        if self.step > 0 {
            self.cooldown_rounds = (self.cooldown_rounds * 2).min(MAX_COOLDOWN_ROUNDS);
        }
        (self.limit, self.step, self.streak) = (self.limit.min(served).max(1), 0, 0);
    }

    fn answered(&mut self) {
        self.streak += 1;
        if self.streak >= self.limit.saturating_mul(self.cooldown_rounds) {
            if self.step > 0 {
                self.cooldown_rounds = 1;
            }
            self.step = self.step.saturating_mul(2).max(1);
            (self.limit, self.streak) = (self.limit.saturating_add(self.step), 0);
        }
    }
}

/// Held for one request attempt only, so a child that is waiting for its own children holds no permit.
pub(super) struct Permit<'a>(&'a Limiter);

impl Limiter {
    /// The process-wide limiter of `provider`. Rate limits apply per account, so all runs and sessions share it.
    pub(super) fn of(provider: &str) -> Arc<Self> {
        static LIMITERS: LazyLock<DashMap<String, Arc<Limiter>>> = LazyLock::new(DashMap::new);
        LIMITERS.entry(provider.to_owned()).or_default().clone()
    }

    pub(super) async fn enter(&self) -> Permit<'_> {
        let _turn = self.queue.lock().await;
        loop {
            let pause = {
                let mut state = self.state.lock();
                let pause = state.paused_until.filter(|until| *until > Instant::now());
                if pause.is_none() && state.in_flight < state.width.limit {
                    state.in_flight += 1;
                    return Permit(self);
                }
                pause
            };
            match pause {
                Some(until) => tokio::time::sleep_until(until).await,
                None => self.has_room.notified().await,
            }
        }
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

    /// Records a 429: lowers the limit and, if `wait` is given, pauses all requests for that long.
    pub(super) fn refused(self, wait: Option<Duration>) {
        let served = self.others();
        let mut state = self.0.state.lock();
        state.width.refused(served);
        state.paused_until = state.paused_until.max(wait.and_then(|wait| Instant::now().checked_add(wait)));
        tracing::debug!(limit = state.width.limit, ?wait, "narrowed");
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.state.lock().in_flight -= 1;
        self.0.has_room.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Simulates rounds of `wanted` requests against a provider that serves `capacity`, and counts the 429s.
    fn play(width: &mut AdaptiveLimit, wanted: usize, capacity: usize, rounds: usize) -> usize {
        let mut refusals = 0;
        for _ in 0..rounds {
            let sent = wanted.min(width.limit);
            (capacity..sent).rev().for_each(|served| width.refused(served));
            (0..sent.min(capacity)).for_each(|_| width.answered());
            refusals += sent.saturating_sub(capacity);
        }
        refusals
    }

    #[test]
    fn it_finds_the_limit_probes_it_ever_less_and_follows_it_up() {
        let mut width = AdaptiveLimit::default();
        assert_eq!(play(&mut width, 256, 4, 1), 252);
        assert!(play(&mut width, 256, 4, 100) <= 8, "{width:?}");
        play(&mut width, 256, 1000, MAX_COOLDOWN_ROUNDS * 2 + 10);
        assert!(width.limit >= 256, "{width:?}");
    }
}
