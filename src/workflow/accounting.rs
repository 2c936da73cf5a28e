//! What a run has spent and saved. Its children share one account.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::call::CallId;
use super::journal::{Entry, Journal, Spent, Wait};
use super::replies::ReplyCache;
use super::spending::Spending;
use super::{Progress, Reporter};
use crate::base::Failure;
use crate::session::now_ms;

pub(super) struct RunAccounting {
    pub journal: Arc<Journal>,
    pub reporter: Reporter,
    pub reply_cache: ReplyCache,
    /// Set if the run's tokens or cost have a limit.
    pub budget: Option<Budget>,
    /// In this attempt.
    pub spent: Mutex<Spending>,
    pub reused: Mutex<Spending>,
    /// How many children this attempt has started.
    pub children: AtomicUsize,
    /// Used as a one-shot signal: cancelled once the provider has answered a request.
    pub answered: CancellationToken,
}

impl RunAccounting {
    pub(super) fn note_spent(&self, phase: &str, spent: Spent) -> Result<(), Failure> {
        *self.spent.lock() += spent.spending();
        self.answered.cancel();
        self.reporter.report(Progress::Spent { phase, usage: spent.usage, cost: spent.cost });
        self.journal.write(&Entry::Spent(spent))
    }

    pub(super) fn note_reused(&self, reused: Spent) {
        *self.reused.lock() += reused.spending();
        self.journal.add(&Entry::Reused(reused));
    }

    pub(super) fn note_wait(&self, call: CallId, cause: &Failure, delay: Duration, outage: bool) {
        let wait = Wait {
            at: now_ms(),
            call: Some(call),
            cause: cause.message.clone(),
            duration_ms: delay.as_millis() as u64,
        };
        // If the journal cannot be written, the next reply's entry says so.
        let _ = self.journal.write(&Entry::Waited(wait));
        self.reporter.report(Progress::Waiting { cause, delay, outage });
    }
}
