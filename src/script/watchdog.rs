//! Notices JavaScript that runs for too long without yielding.
//!
//! It counts its own ticks and reads no clock, so time spent suspended is not held against a script.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};

const TICK: Duration = Duration::from_millis(100);
/// How long an interrupt handler has to stop the code before it counts as an overrun.
const GRACE_TICKS: u128 = 10;

#[derive(Default)]
struct State {
    counting: bool,
    ticks: u128,
    closed: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

/// Times each stretch of work on one JavaScript thread.
pub(crate) struct Watchdog {
    shared: Arc<Shared>,
    limit: u128,
}

/// Restores the watchdog's previous state when dropped.
#[must_use]
pub(crate) struct Guard<'a> {
    shared: &'a Shared,
    /// Whether it was counting, and its count; `None` if the guard changed nothing.
    previous: Option<(bool, u128)>,
}

impl Watchdog {
    /// `on_overrun` runs on the watchdog's thread when work goes on for a second past `limit`.
    pub(crate) fn start(limit: Duration, on_overrun: impl FnMut() + Send + 'static) -> io::Result<Self> {
        // One more, because work may start just before a tick.
        let limit = limit.as_millis().div_ceil(TICK.as_millis()) + 1;
        let shared = Arc::<Shared>::default();
        let watched = Arc::clone(&shared);
        thread::Builder::new()
            .name("watchdog".to_owned())
            .spawn(move || watched.watch(limit + GRACE_TICKS, on_overrun))?;
        Ok(Self { shared, limit })
    }

    /// Counts while the guard is held. Within another `busy`, the count carries on.
    pub(crate) fn busy(&self) -> Guard<'_> {
        self.switch(true)
    }

    /// Stops counting while the guard is held, for a wait that is not the code's fault.
    pub(crate) fn pause(&self) -> Guard<'_> {
        self.switch(false)
    }

    /// Whether the current work is past the limit; for an interrupt handler.
    pub(crate) fn expired(&self) -> bool {
        self.shared.state.lock().ticks >= self.limit
    }

    fn switch(&self, counting: bool) -> Guard<'_> {
        let changes = self.shared.state.lock().counting != counting;
        Guard { shared: &self.shared, previous: changes.then(|| self.shared.replace(counting, 0)) }
    }
}

impl Shared {
    fn replace(&self, counting: bool, ticks: u128) -> (bool, u128) {
        let mut state = self.state.lock();
        let previous = (state.counting, state.ticks);
        (state.counting, state.ticks) = (counting, ticks);
        self.changed.notify_one();
        previous
    }

    fn watch(&self, overrun: u128, mut on_overrun: impl FnMut()) {
        let mut state = self.state.lock();
        while !state.closed {
            if !state.counting {
                self.changed.wait(&mut state);
                continue;
            }
            MutexGuard::unlocked(&mut state, || thread::sleep(TICK));
            if state.counting {
                state.ticks += 1;
                if state.ticks == overrun {
                    MutexGuard::unlocked(&mut state, &mut on_overrun);
                }
            }
        }
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        if let Some((counting, ticks)) = self.previous {
            self.shared.replace(counting, ticks);
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.shared.state.lock().closed = true;
        self.shared.changed.notify_one();
    }
}
