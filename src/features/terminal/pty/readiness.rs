//! Decides when a send returns. A terminal does not say that a command has ended, so this weighs what can be seen.

use std::time::Duration;

use super::PROMPT;
use crate::sandbox::Activity;
use crate::services::terminals::WaitReason;

#[derive(Clone, Copy)]
pub(in crate::features::terminal) struct Timing {
    pub poll_interval: Duration,
    pub probe_after: Duration,
    pub idle_silence: Duration,
    pub handoff_grace: Duration,
    pub prompt_tail_grace: Duration,
    pub timeout: Duration,
}

/// A look at a terminal that has printed nothing since the look before.
pub(super) struct Observation {
    pub since_input: Duration,
    pub silence: Duration,
    /// The line that the cursor is on.
    pub line: String,
    /// Whether that line began after the input, so that a prompt on it is a new one.
    pub is_new_line: bool,
    /// Whether the terminal has ever shown text.
    pub has_printed: bool,
    pub is_shell_in_front: bool,
    pub activity: Activity,
}

impl Timing {
    pub(super) fn judge(&self, seen: &Observation) -> Option<WaitReason> {
        // A Windows console moves the cursor in place of printing a final blank.
        let line = seen.line.trim_end();
        let shows_prompt = seen.is_new_line && line.ends_with(PROMPT.trim_end());
        let wants_input = match seen.activity {
            Activity::Running => false,
            _ if shows_prompt && seen.is_shell_in_front => true,
            _ if seen.since_input < self.probe_after => false,
            Activity::Reading => true,
            // A program such as `ssh` always polls the terminal, so it also has to show what looks like a prompt.
            // The shell does not, since a background job may have printed past its prompt.
            Activity::Polling => !line.is_empty() || seen.is_shell_in_front,
            Activity::Unknown => false,
        };
        if wants_input {
            return Some(WaitReason::StdinRead);
        }
        let grace = match line {
            _ if shows_prompt => self.handoff_grace,
            start if !start.is_empty() && PROMPT.starts_with(start) => self.prompt_tail_grace,
            _ => Duration::ZERO,
        };
        let is_idle = seen.has_printed && seen.silence >= self.idle_silence.saturating_add(grace);
        is_idle.then_some(WaitReason::InferredIdle)
    }
}
