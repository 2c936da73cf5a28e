//! The progress of workflow runs: a live bar for each phase on a terminal, plain lines in a pipe.

mod phase;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use self::phase::Phase;
use super::terminal::{Terminal, one_line};
use crate::llm::describe_wait;
use crate::workflow::{Progress, Watcher, add_costs, counted};

const QUEUE_LINE: &str = "{prefix:14!.bold} {wide_msg}";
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

/// The line about a run's branch.
struct Queue {
    line: ProgressBar,
    waiting: usize,
    landed: usize,
    set_ups: usize,
    checks: usize,
    /// How many changes are being checked.
    checking: Option<usize>,
}

impl Display {
    fn show(&mut self, run: &str, progress: &Progress<'_>) {
        let plain = !self.terminal.has_bars();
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
                    let state = if error.is_some() { "failed" } else { "done" };
                    let line = format!(
                        "[{} {}/{}] {state} {}",
                        phase.name(),
                        phase.ended,
                        phase.total,
                        one_line(label)
                    );
                    self.terminal.say(&line);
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
                self.update_queue(run, |queue| queue.waiting += 1);
            }
            Progress::Judged { phase, landed } => {
                self.phase(run, phase).update(|phase| phase.landing -= 1);
                self.update_queue(run, |queue| {
                    queue.waiting -= 1;
                    queue.landed += usize::from(landed);
                });
            }
            Progress::SettingUp if plain => self.terminal.say("setting up a worktree"),
            Progress::SettingUp => self.update_queue(run, |queue| queue.set_ups += 1),
            Progress::Checking { changes } => self.update_queue(run, |queue| queue.checking = Some(changes)),
            Progress::Checked { changes, passed } => {
                self.update_queue(run, |queue| {
                    (queue.checking, queue.checks) = (None, queue.checks + usize::from(passed.is_some()))
                });
                if let Some(passed) = passed.filter(|_| plain) {
                    let verdict = if passed { "passed" } else { "failed" };
                    self.terminal.say(&format!("check {verdict} on {}", checked(changes)));
                }
            }
            Progress::Ended => {
                if let Some(Queue { line, .. }) = self.queues.remove(run) {
                    line.finish_and_clear();
                    self.terminal.bars.remove(&line);
                }
                for phase in self.runs.remove(run).unwrap_or_default() {
                    phase.bar.finish_and_clear();
                    self.terminal.bars.remove(&phase.bar);
                    if !plain {
                        let done = phase.ended - phase.failed;
                        let failed = if phase.failed > 0 {
                            format!(", {} failed", phase.failed)
                        } else {
                            String::new()
                        };
                        self.terminal.say(&format!(
                            "{}: {done} of {} done{failed}",
                            phase.name(),
                            phase.total
                        ));
                    }
                }
            }
        }
    }

    fn update_queue(&mut self, run: &str, change: impl FnOnce(&mut Queue)) {
        let queue = self.queues.entry(run.to_owned()).or_insert_with(|| {
            let look = ProgressStyle::with_template(QUEUE_LINE).expect("the template is valid");
            let line =
                self.terminal.bars.add(ProgressBar::no_length().with_style(look).with_prefix("branch"));
            Queue { line, waiting: 0, landed: 0, set_ups: 0, checks: 0, checking: None }
        });
        change(queue);
        let checking =
            queue.checking.map(|changes| format!(", checking {}", checked(changes))).unwrap_or_default();
        let counts =
            [(queue.checks, "check"), (queue.set_ups, "set-up")].into_iter().filter(|(count, _)| *count > 0);
        let counts: String = counts.map(|(count, noun)| format!(", {}", counted(count, noun))).collect();
        queue.line.set_message(format!(
            "{} landed, {} in the queue{counts}{checking}",
            queue.landed, queue.waiting
        ));
        // A check may run for minutes, with nothing else to cause a redraw.
        queue.line.force_draw();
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

fn checked(changes: usize) -> String {
    if changes == 0 { "the tip".to_owned() } else { counted(changes, "change") }
}
