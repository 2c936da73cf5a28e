//! Chooses which of the waiting changes the queue tries next.

use std::collections::VecDeque;

pub(super) struct Backlog<T> {
    pub waiting: VecDeque<T>,
    /// During a bisection: how many changes at the front are known to fail together.
    failing: Option<usize>,
    passed: usize,
    failed: usize,
}

impl<T> Backlog<T> {
    pub(super) fn new() -> Self {
        Self { waiting: VecDeque::new(), failing: None, passed: 0, failed: 0 }
    }

    /// How many changes to try, from the front.
    pub(super) fn batch_size(&self) -> usize {
        match self.failing {
            Some(count) => count.div_ceil(2),
            None if self.failed == 0 => self.waiting.len(),
            // A check tells most when it is as likely to pass as to fail.
            None => ((self.passed + 1) * 7 / (self.failed * 10)).max(1).min(self.waiting.len()),
        }
    }

    /// Takes out the first `count`, which have passed.
    pub(super) fn pass(&mut self, count: usize) -> impl Iterator<Item = T> {
        self.failing = self.failing.map(|failing| failing - count).filter(|failing| *failing > 0);
        self.passed += count;
        self.waiting.drain(..count)
    }

    /// Starts a bisection of the first `count`, or narrows it to them.
    pub(super) fn fail_together(&mut self, count: usize) {
        self.failing = Some(count);
    }

    /// Takes out the change that fails alone.
    pub(super) fn fail(&mut self, index: usize) -> Option<T> {
        (self.failing, self.failed) = (None, self.failed + 1);
        self.waiting.remove(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_the_bad_changes_fail_in_fewer_checks_than_changes() {
        for seed in 0..50 {
            let (mut random, mut backlog) = (fastrand::Rng::with_seed(seed), Backlog::new());
            backlog.waiting.extend((0..400).map(|_| random.u8(..10) == 0));
            let mut checks = 0;
            while !backlog.waiting.is_empty() {
                let size = backlog.batch_size();
                checks += 1;
                match backlog.waiting.range(..size).any(|is_bad| *is_bad) {
                    false => assert_eq!(backlog.pass(size).count(), size),
                    true if size == 1 => assert_eq!(backlog.fail(0), Some(true)),
                    true => backlog.fail_together(size),
                }
            }
            assert!(checks < 280, "seed {seed}: {checks} checks");
        }
    }
}
