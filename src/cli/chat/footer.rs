//! The lines under the agent's work: the clock, the waiting messages, the draft and the status.

use std::time::Duration;

use console::style;

use super::screen::{width, wrap};
use crate::cli::terminal::{one_line, sanitize};

const DRAFT_ROWS: usize = 5;
/// More than those rows hold. A long paste is not wrapped whole for each frame.
const DRAFT_BYTES: usize = 8000;

pub(super) struct Footer<'a> {
    /// What takes the time, if no reply or call shows it.
    pub activity: Option<String>,
    pub waiting: Vec<String>,
    pub draft: &'a str,
    pub status: String,
}

impl Footer<'_> {
    /// `mark` goes before the clock.
    pub(super) fn lines(&self, mark: &str, elapsed: Duration) -> Vec<String> {
        let activity =
            self.activity.as_ref().map(|text| format!(" · {}", one_line(text))).unwrap_or_default();
        let clock = style(format!("{}s · Esc stops{activity}", elapsed.as_secs())).dim();
        let mut lines = vec![format!("{mark} {clock}")];
        let waiting = self.waiting.iter();
        lines.extend(waiting.map(|text| format!("  {} {}", style("waiting:").yellow(), one_line(text))));
        let start = self.draft.floor_char_boundary(self.draft.len().saturating_sub(DRAFT_BYTES));
        let prompt = style("> ").cyan().bold().to_string();
        let draft = wrap(&sanitize(&self.draft[start..]), width(), &prompt, "  ");
        lines.extend_from_slice(&draft[draft.len().saturating_sub(DRAFT_ROWS)..]);
        lines.push(style(&self.status).dim().to_string());
        lines
    }
}
