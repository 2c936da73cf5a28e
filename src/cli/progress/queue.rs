//! What is shown of a branch's queue.

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::counted;
use crate::cli::terminal::Terminal;
use crate::workflow::Progress;

const LINE: &str = "{prefix:14!.bold} {wide_msg}";

/// The live line on a terminal.
pub(super) struct Queue {
    pub line: ProgressBar,
    pub waiting: usize,
    pub landed: usize,
    pub set_ups: usize,
    pub checks: usize,
    /// How many changes are being checked.
    pub checking: Option<usize>,
}

impl Queue {
    pub(super) fn new(terminal: &Terminal) -> Self {
        let look = ProgressStyle::with_template(LINE).expect("the template is valid");
        let line = terminal.bars.add(ProgressBar::no_length().with_style(look).with_prefix("branch"));
        Self { line, waiting: 0, landed: 0, set_ups: 0, checks: 0, checking: None }
    }

    pub(super) fn update(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        let mut parts = vec![format!("{} landed, {} in the queue", self.landed, self.waiting)];
        let counts = [(self.checks, "check"), (self.set_ups, "set-up")].into_iter();
        parts.extend(counts.filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)));
        parts.extend(self.checking.map(|changes| format!("checking {}", checked(changes))));
        self.line.set_message(parts.join(", "));
        // A check may run for minutes, with nothing else to cause a redraw.
        self.line.force_draw();
    }
}

/// What a log says in place of the live line, if anything.
pub(in crate::cli) fn queue_message(progress: &Progress<'_>) -> Option<String> {
    match *progress {
        Progress::SettingUp => Some("setting up a worktree".to_owned()),
        Progress::Checked { changes, passed } => {
            Some(format!("check {} on {}", if passed? { "passed" } else { "failed" }, checked(changes)))
        }
        _ => None,
    }
}

fn checked(changes: usize) -> String {
    if changes == 0 { "the tip".to_owned() } else { counted(changes, "change") }
}
