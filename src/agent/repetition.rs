//! Ends a child that keeps making the same calls and getting the same results. Nobody watches a child, and each
//! step costs more than the one before.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::Agent;
use crate::base::{Code, Failure};
use crate::session::Body;

/// How many steps in a row may repeat a recent one.
const MAX_QUICK_REPEATS: u32 = 200;
/// The limit for steps whose calls take [`SLOW`] or longer, since they may be waiting on purpose.
const MAX_SLOW_REPEATS: u32 = 2000;
const SLOW: Duration = Duration::from_secs(1);
/// How many steps count as recent, which is the longest cycle that is noticed.
const RECENT: usize = 8;

#[derive(Default)]
struct Polled(AtomicBool);

impl Agent {
    /// Notes that this step has asked about work that is still running, so it does not count as a repeat.
    pub(crate) fn note_polling(&self) {
        self.scope.state::<Polled>().0.store(true, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub(super) struct Repetition {
    /// A hash of the calls and results of each recent step, newest first.
    recent: VecDeque<u64>,
    repeats: u32,
    quick_repeats: u32,
}

impl Repetition {
    /// Counts the step whose calls and results are the events from `first_event` on.
    pub(super) fn check(&mut self, agent: &Agent, first_event: u64, took: Duration) -> Result<(), Failure> {
        if agent.scope.state::<Polled>().0.swap(false, Ordering::Relaxed) || agent.expects_wakeup() {
            return Ok(());
        }
        let (mut hasher, mut tool) = (DefaultHasher::new(), "");
        let events = agent.session.events_from(first_event);
        for event in &events {
            match &event.body {
                Body::Call(call) => {
                    tool = &call.name;
                    (tool, &call.arguments).hash(&mut hasher);
                }
                Body::Result(result) => result.message.text().hash(&mut hasher),
                _ => {}
            }
        }
        if self.count(hasher.finish(), took) {
            return Ok(());
        }
        let repeats = self.repeats;
        Err(Failure::new(
            Code::RepeatedCalls,
            format!(
                "it repeated the same calls with the same results for {repeats} steps; the last was `{tool}`"
            ),
        ))
    }

    /// Returns whether the agent may go on.
    fn count(&mut self, step: u64, took: Duration) -> bool {
        if self.recent.contains(&step) {
            self.repeats += 1;
            self.quick_repeats += u32::from(took < SLOW);
        } else {
            (self.repeats, self.quick_repeats) = (0, 0);
        }
        self.recent.truncate(RECENT - 1);
        self.recent.push_front(step);
        self.quick_repeats < MAX_QUICK_REPEATS && self.repeats < MAX_SLOW_REPEATS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cycles_end_and_slow_ones_end_later() {
        let last_step = |cycle: u64, took| {
            let mut repetition = Repetition::default();
            (1..5000).find(|step| !repetition.count(step % cycle, took))
        };
        assert_eq!([1, 8, 9].map(|cycle| last_step(cycle, Duration::ZERO)), [Some(201), Some(208), None]);
        assert_eq!(last_step(1, SLOW), Some(2001));
    }
}
