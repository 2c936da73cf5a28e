//! How many requests a provider serves at once, as learnt from its answers and its 429s.

/// The most rounds of successful requests to wait before raising the limit again.
const MAX_COOLDOWN_ROUNDS: usize = 32;
/// How many of the last eight requests must be refused for load to be the cause. Above a real limit each refusal
/// makes room for another, so they come in runs; those that have another cause are scattered.
const REFUSALS_UNDER_LOAD: u32 = 4;

/// On a run of 429s, drops to the number of requests still in flight. Then grows by steps that double until the next.
#[derive(Debug)]
pub(super) struct Width {
    pub limit: usize,
    /// The size of the last increase; 0 after a drop.
    step: usize,
    /// Rounds of `limit` successes to wait before the next increase. It doubles when an increase causes a drop.
    cooldown_rounds: usize,
    streak: usize,
    /// A bit for each of the last eight requests, set for a 429. All start set, so the first 429s are believed.
    recent: u8,
}

impl Default for Width {
    fn default() -> Self {
        Self { limit: usize::MAX, step: 0, cooldown_rounds: 1, streak: 0, recent: u8::MAX }
    }
}

impl Width {
    pub(super) fn refused(&mut self, served: usize) {
        self.recent = (self.recent << 1) | 1;
        if self.recent.count_ones() < REFUSALS_UNDER_LOAD {
            return;
        }
        if self.step > 0 {
            self.cooldown_rounds = (self.cooldown_rounds * 2).min(MAX_COOLDOWN_ROUNDS);
        }
        (self.limit, self.step, self.streak) = (self.limit.min(served).max(1), 0, 0);
    }

    pub(super) fn answered(&mut self) {
        self.recent <<= 1;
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

#[cfg(test)]
mod tests {
    use super::*;

    /// `workers` each send one request after another, to a server that serves `capacity` at once and also refuses
    /// `noise` of all requests. Returns the mean number in service, and the 429s for each answer.
    fn simulate(width: &mut Width, seed: u64, workers: usize, capacity: usize, noise: f64) -> (f64, f64) {
        // A tick is 10 ms: an answer takes about half a second, as does the backoff after a 429.
        const TICKS: u32 = 12_000;
        #[derive(Clone, Copy, PartialEq)]
        enum Worker {
            Idle,
            Served,
            Refused,
        }
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut states = vec![(Worker::Idle, 0); workers];
        let (mut in_flight, mut serving, mut busy, mut answers, mut refusals) = (0, 0, 0, 0_u32, 0_u32);
        for now in 0..TICKS {
            for state in states.iter_mut().filter(|(_, until)| *until <= now) {
                *state = match state.0 {
                    Worker::Idle if in_flight >= width.limit => continue,
                    Worker::Idle if serving >= capacity || rng.f64() < noise => {
                        in_flight += 1;
                        (Worker::Refused, now + 1)
                    }
                    Worker::Idle => {
                        (in_flight, serving) = (in_flight + 1, serving + 1);
                        (Worker::Served, now + rng.u32(25..75))
                    }
                    Worker::Served => {
                        (in_flight, serving, answers) = (in_flight - 1, serving - 1, answers + 1);
                        width.answered();
                        (Worker::Idle, now)
                    }
                    Worker::Refused => {
                        (in_flight, refusals) = (in_flight - 1, refusals + 1);
                        width.refused(in_flight);
                        (Worker::Idle, now + 50)
                    }
                };
            }
            busy += serving;
        }
        (busy as f64 / f64::from(TICKS), f64::from(refusals) / f64::from(answers))
    }

    #[test]
    fn scattered_429s_leave_the_width_alone() {
        for seed in 0..10 {
            let (served, _) = simulate(&mut Width::default(), seed, 16, usize::MAX, 0.05);
            assert!(served >= 13.0, "seed {seed}: {served}");
        }
    }

    #[test]
    fn a_real_limit_is_found_and_used_and_followed_up() {
        for (seed, capacity, noise) in [(1, 4, 0.0), (2, 4, 0.05), (3, 24, 0.0), (4, 24, 0.05)] {
            let mut width = Width::default();
            let (served, refusals) = simulate(&mut width, seed, 64, capacity, noise);
            assert!(served >= capacity as f64 * 0.8, "seed {seed}: {served} in service");
            assert!(refusals <= noise + 0.15, "seed {seed}: {refusals} refusals for each answer");
            simulate(&mut width, seed, 64, usize::MAX, 0.0);
            assert!(width.limit >= 64, "seed {seed}: {width:?}");
        }
    }
}
