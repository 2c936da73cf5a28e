//! Progress events that a run reports while it executes.

use std::sync::Arc;
use std::time::Duration;

use crate::base::Failure;
use crate::llm::Usage;

#[derive(Debug)]
pub(crate) enum Progress<'a> {
    Phase(&'a str),
    Log(&'a str),
    Queued {
        phase: &'a str,
    },
    /// A queued call was answered from the journal.
    Replayed {
        phase: &'a str,
    },
    Started {
        phase: &'a str,
    },
    Spent {
        phase: &'a str,
        usage: Usage,
        cost: Option<f64>,
    },
    Finished {
        phase: &'a str,
        label: &'a str,
        error: Option<&'a str>,
    },
    /// A child met what stops the whole run, such as the budget or an outage, and is left for a later attempt.
    Suspended {
        phase: &'a str,
    },
    /// A request waits for the provider. In an `outage`, all do.
    Waiting {
        cause: &'a Failure,
        delay: Duration,
        outage: bool,
    },
    /// A child's answer was turned down, and it goes on.
    SentBack {
        label: &'a str,
        reason: &'a str,
    },
    /// A child's change has joined the queue.
    Submitted {
        phase: &'a str,
    },
    /// It has left the queue.
    Judged {
        phase: &'a str,
        landed: bool,
    },
    /// The set-up is starting in a new worktree.
    SettingUp,
    /// The queue is trying this many changes. With none, it is checking the tip.
    Checking {
        changes: usize,
    },
    /// `passed` is unset if the run has no check.
    Checked {
        changes: usize,
        passed: Option<bool>,
    },
    Ended,
}

/// Gets the id of the run with each report, since several may be under way.
pub(crate) type Watcher = Arc<dyn Fn(&str, Progress<'_>) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Reporter {
    run: String,
    watcher: Option<Watcher>,
}

impl Reporter {
    pub(super) fn new(run: &str, watcher: Option<Watcher>) -> Self {
        Self { run: run.to_owned(), watcher }
    }

    pub(super) fn report(&self, progress: Progress<'_>) {
        if let Some(watcher) = &self.watcher {
            watcher(&self.run, progress);
        }
    }
}
