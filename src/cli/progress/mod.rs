//! The progress of workflow runs: a live bar for each phase on a terminal, plain lines in a pipe.

mod phase;
mod queue;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use parking_lot::Mutex;

use self::phase::Phase;
use self::queue::Queue;
pub(super) use self::queue::queue_message;
use super::terminal::{Terminal, one_line};
use crate::base::shortened;
use crate::llm::describe_wait;
use crate::workflow::{Progress, Watcher, add_costs};

/// The summary at the end has the whole cause of a failure.
const CAUSE_CHARS: usize = 200;
/// Waits for one cause that end this close together are shown once.
const SAME_WAIT: Duration = Duration::from_secs(1);

pub(super) fn watcher(terminal: &Terminal) -> Watcher {
    let display = Mutex::new(Display {
        terminal: terminal.clone(),
        runs: HashMap::new(),
        queues: HashMap::new(),
        last_wait: None,
    });
    Arc::new(move |run, progress| display.lock().show(run, &progress))
}

struct Display {
    terminal: Terminal,
    runs: HashMap<String, Vec<Phase>>,
    queues: HashMap<String, Queue>,
    /// The cause and the end of the last wait that was shown.
    last_wait: Option<(String, Instant)>,
}

impl Display {
    fn show(&mut self, run: &str, progress: &Progress<'_>) {
        let plain = !self.terminal.has_bars();
        if let Some(message) = queue_message(progress).filter(|_| plain) {
            self.terminal.say(&message);
        }
        match *progress {
            Progress::Phase(title) if plain => self.terminal.say(&format!("phase: {}", one_line(title))),
            Progress::Phase(_) => {}
            Progress::Log(text) => self.terminal.say(text),
            Progress::Queued { phase } => self.phase(run, phase).update(|phase| phase.total += 1),
            Progress::Replayed { phase } => self.phase(run, phase).update(|phase| {
                phase.ended += 1;
                phase.replayed += 1;
                phase.bar.reset_eta();
            }),
            Progress::Started { phase } => self.phase(run, phase).update(|phase| {
                // Leave time spent waiting for another phase out of the ETA.
                if phase.running == 0 && phase.ended == phase.replayed {
                    phase.bar.reset_eta();
                }
                phase.running += 1;
            }),
            Progress::Spent { phase, usage, cost } => self.phase(run, phase).update(|phase| {
                phase.tokens += usage.total();
                phase.cost = add_costs(phase.cost, cost);
            }),
            Progress::Suspended { phase } => self.phase(run, phase).update(|phase| phase.running -= 1),
            Progress::Finished { phase, label, error } => {
                let phase = self.phase(run, phase);
                phase.update(|phase| {
                    phase.running -= 1;
                    phase.ended += 1;
                    phase.failed += u64::from(error.is_some());
                });
                if plain {
                    let outcome = match error {
                        Some(cause) => format!("failed {label}: {}", shortened(cause, CAUSE_CHARS)),
                        None => format!("done {label}"),
                    };
                    let line = format!("[{} {}/{}] {outcome}", phase.name(), phase.ended, phase.total);
                    self.terminal.say(&one_line(&line));
                }
            }
            Progress::Waiting { cause, delay, outage } => {
                // The children that are held by one pause all tell of it.
                let until = Instant::now() + delay;
                let is_same =
                    |(shown, end): &(String, Instant)| *shown == cause.message && until < *end + SAME_WAIT;
                if !self.last_wait.as_ref().is_some_and(is_same) {
                    self.terminal.say(&one_line(&describe_wait(cause, delay, outage)));
                    self.last_wait = Some((cause.message.clone(), until));
                }
            }
            Progress::SentBack { label, reason } if plain => {
                self.terminal.say(&one_line(&format!("sent back {label}: {reason}")));
            }
            Progress::SentBack { .. } => {}
            Progress::Submitted { phase } => {
                self.phase(run, phase).update(|phase| phase.landing += 1);
                self.queue(run).update(|queue| queue.waiting += 1);
            }
            Progress::Judged { phase, landed } => {
                self.phase(run, phase).update(|phase| phase.landing -= 1);
                self.queue(run).update(|queue| {
                    queue.waiting -= 1;
                    queue.landed += usize::from(landed);
                });
            }
            Progress::SettingUp => self.queue(run).update(|queue| queue.set_ups += 1),
            Progress::Checking { changes } => self.queue(run).update(|queue| queue.checking = Some(changes)),
            Progress::Checked { passed, .. } => self.queue(run).update(|queue| {
                queue.checking = None;
                queue.checks += usize::from(passed.is_some());
            }),
            Progress::Ended => self.end(run),
        }
    }

    /// Takes the run's bars away. On a terminal, a line for each phase stays in their place.
    fn end(&mut self, run: &str) {
        let remove = |bar: &ProgressBar| {
            bar.finish_and_clear();
            self.terminal.bars.remove(bar);
        };
        if let Some(queue) = self.queues.remove(run) {
            remove(&queue.line);
        }
        for phase in self.runs.remove(run).unwrap_or_default() {
            remove(&phase.bar);
            if self.terminal.has_bars() {
                self.terminal.say(&phase.summary());
            }
        }
    }

    fn queue(&mut self, run: &str) -> &mut Queue {
        self.queues.entry(run.to_owned()).or_insert_with(|| Queue::new(&self.terminal))
    }

    fn phase(&mut self, run: &str, title: &str) -> &mut Phase {
        let phases = self.runs.entry(run.to_owned()).or_default();
        let index = phases.iter().position(|phase| phase.title == title).unwrap_or_else(|| {
            phases.push(Phase::new(title, &self.terminal));
            phases.len() - 1
        });
        &mut phases[index]
    }
}
