//! Notices JavaScript that runs for too long without yielding.
//!
//! It counts its own ticks and not the time of day, so time spent suspended is not held against a script.

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::base::os;

const TICK: Duration = Duration::from_millis(100);
/// How long an interrupt handler has to stop the code before it counts as an overrun.
const GRACE: Duration = Duration::from_secs(1);

/// How much of each tick counts.
#[derive(Clone, Copy)]
pub(crate) enum Clock {
    Wall,
    /// The part in which this process had a processor, so that a busy machine is not held against the code.
    Cpu,
}

impl Clock {
    /// Sleeps for one tick.
    fn tick(self) -> Duration {
        let before = matches!(self, Self::Cpu).then(os::cpu_time);
        thread::sleep(TICK);
        // A call that blocks for ever uses no processor, and must be stopped too.
        before.map_or(TICK, |before| os::cpu_time().saturating_sub(before).clamp(TICK / 12, TICK))
    }
}

#[derive(Default)]
struct State {
    counting: bool,
    spent: Duration,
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
    limit: Duration,
}

/// Restores the watchdog's previous state when dropped.
#[must_use]
pub(crate) struct Guard<'a> {
    shared: &'a Shared,
    /// Whether it was counting, and its count; `None` if the guard changed nothing.
    previous: Option<(bool, Duration)>,
}

impl Watchdog {
    /// `on_overrun` runs on the watchdog's thread when work goes on for a second past `limit`.
    pub(crate) fn start(
        limit: Duration,
        clock: Clock,
        on_overrun: impl FnMut() + Send + 'static,
    ) -> io::Result<Self> {
        // One tick more, because work may start just before a tick.
        let limit = limit.saturating_add(TICK);
        let shared = Arc::<Shared>::default();
        let watched = Arc::clone(&shared);
        thread::Builder::new()
            .name("watchdog".to_owned())
            .spawn(move || watched.watch(limit.saturating_add(GRACE), clock, on_overrun))?;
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
        self.shared.state.lock().spent >= self.limit
    }

    fn switch(&self, counting: bool) -> Guard<'_> {
        let changes = self.shared.state.lock().counting != counting;
        Guard {
            shared: &self.shared,
            previous: changes.then(|| self.shared.replace(counting, Duration::ZERO)),
        }
    }
}

impl Shared {
    fn replace(&self, counting: bool, spent: Duration) -> (bool, Duration) {
        let mut state = self.state.lock();
        let previous = (state.counting, state.spent);
        (state.counting, state.spent) = (counting, spent);
        self.changed.notify_one();
        previous
    }

    fn watch(&self, overrun: Duration, clock: Clock, mut on_overrun: impl FnMut()) {
        let mut state = self.state.lock();
        while !state.closed {
            if !state.counting {
                self.changed.wait(&mut state);
                continue;
            }
            let counted = MutexGuard::unlocked(&mut state, || clock.tick());
            if state.counting {
                let was_in_time = state.spent < overrun;
                state.spent += counted;
                if was_in_time && state.spent >= overrun {
                    MutexGuard::unlocked(&mut state, &mut on_overrun);
                }
            }
        }
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        if let Some((counting, spent)) = self.previous {
            self.shared.replace(counting, spent);
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.shared.state.lock().closed = true;
        self.shared.changed.notify_one();
    }
}
