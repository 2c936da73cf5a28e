//! How many requests one provider gets at once. It starts with no limit, and learns one from 429s.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

/// The most rounds of answers to wait before trying a wider limit again.
const MAX_PATIENCE: usize = 32;

#[derive(Default)]
pub(super) struct Limiter {
    state: Mutex<State>,
    /// Waiters pass one at a time, in the order in which they came.
    turnstile: tokio::sync::Mutex<()>,
    has_room: Notify,
}

#[derive(Default)]
struct State {
    width: Width,
    in_flight: usize,
    answered: u64,
    paused_until: Option<Instant>,
}

/// Narrows to what the provider is serving, and widens by steps that double for as long as none is refused.
#[derive(Debug)]
struct Width {
    limit: usize,
    /// The last widening; 0 after a refusal.
    step: usize,
    /// Rounds of answers before the next widening. It doubles each time that one is refused.
    patience: usize,
    streak: usize,
}

impl Default for Width {
    fn default() -> Self {
        Self { limit: usize::MAX, step: 0, patience: 1, streak: 0 }
    }
}

impl Width {
    fn refused(&mut self, served: usize) {
        if self.step > 0 {
            self.patience = (self.patience * 2).min(MAX_PATIENCE);
        }
        (self.limit, self.step, self.streak) = (self.limit.min(served).max(1), 0, 0);
    }

    fn answered(&mut self) {
        self.streak += 1;
        if self.streak >= self.limit.saturating_mul(self.patience) {
            if self.step > 0 {
                self.patience = 1;
            }
            self.step = self.step.saturating_mul(2).max(1);
            (self.limit, self.streak) = (self.limit.saturating_add(self.step), 0);
        }
    }
}

/// Covers one attempt, so a child that waits for children of its own holds none.
pub(super) struct Permit<'a>(&'a Limiter);

impl Limiter {
    /// An account's limit is the same for every run, session and configuration of the process.
    pub(super) fn of(provider: &str) -> Arc<Self> {
        static LIMITERS: LazyLock<Mutex<HashMap<String, Arc<Limiter>>>> = LazyLock::new(Mutex::default);
        LIMITERS.lock().entry(provider.to_owned()).or_default().clone()
    }

    pub(super) async fn enter(&self) -> Permit<'_> {
        let _turn = self.turnstile.lock().await;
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

    /// The provider said that it is getting too many, and perhaps how long everybody is to wait.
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

    /// Plays rounds of `wanted` requests against a provider that serves `capacity`, and counts the refusals.
    fn play(width: &mut Width, wanted: usize, capacity: usize, rounds: usize) -> usize {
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
        let mut width = Width::default();
        assert_eq!(play(&mut width, 256, 4, 1), 252);
        assert!(play(&mut width, 256, 4, 100) <= 8, "{width:?}");
        play(&mut width, 256, 1000, MAX_PATIENCE * 2 + 10);
        assert!(width.limit >= 256, "{width:?}");
    }
}
