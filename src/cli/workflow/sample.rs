//! What a run on a sample of the files says about a run on them all.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::HumanCount;
use parking_lot::Mutex;

use crate::base::counted;
use crate::cli::table;
use crate::workflow::{Progress, RunLimits, Summary, Watcher, dollars};

pub(super) struct Sample {
    size: usize,
    total: usize,
    clock: Arc<Mutex<Clock>>,
}

/// Times the children.
#[derive(Default)]
struct Clock {
    running: u32,
    last_change: Option<Instant>,
    /// The time in which any child ran.
    elapsed: Duration,
    /// The sum of the children's own times.
    work: Duration,
}

impl Clock {
    fn note(&mut self, change: i32) {
        let passed = self.last_change.replace(Instant::now()).map_or(Duration::ZERO, |at| at.elapsed());
        self.elapsed += passed * self.running.min(1);
        self.work += passed * self.running;
        self.running = self.running.saturating_add_signed(change);
    }
}

impl Sample {
    pub(super) fn new(size: usize, total: usize) -> Self {
        Self { size, total, clock: Arc::default() }
    }

    /// Times the children that are reported to `inner`.
    pub(super) fn timing(&self, inner: Watcher) -> Watcher {
        let clock = self.clock.clone();
        Arc::new(move |run, progress| {
            match progress {
                Progress::Started { .. } => clock.lock().note(1),
                Progress::Finished { .. } => clock.lock().note(-1),
                _ => {}
            }
            inner(run, progress);
        })
    }

    /// The projection, and the command that runs every file.
    pub(super) fn projection(&self, summary: &Summary, limits: &RunLimits) -> String {
        let (scale, saved) = (self.total as f64 / self.size as f64, &summary.saved);
        let agents = (summary.ended() as f64 * scale).ceil() as usize;
        let tokens = (summary.usage.total().saturating_add(saved.tokens) as f64 * scale) as u64;
        let mut text = format!("from a sample of {}, ", self.size);
        let _ = write!(text, "{} would take about ", counted(self.total, "file"));
        if let Some((paid, reused)) = summary.cost.zip(saved.cost) {
            let _ = write!(text, "{}, ", dollars((paid + reused) * scale));
        }
        let _ = write!(text, "{} tokens and {}", HumanCount(tokens), counted(agents, "agent"));
        // A reused reply arrives at once, so it says nothing about time.
        if saved.requests == 0 {
            let clock = self.clock.lock();
            let time = clock.work.mul_f64(scale / limits.width as f64).max(clock.elapsed);
            let _ =
                write!(text, ", in {} at {} at once", table::duration(time.as_millis() as u64), limits.width);
        }
        if !summary.failed.is_empty() {
            text += "\nsome agents of the sample failed, so these figures may be low";
        }
        if summary.landed > 0 {
            text += "\nthe sample's files have changed on its branch, so give another --branch to reuse their replies";
        }
        // The count is an estimate, so the limit leaves room.
        let most_agents = agents.saturating_mul(2).max(self.total);
        let raised = (agents > limits.agents || self.total > limits.items).then_some(most_agents);
        let given = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        format!("{text}\nto run them all: {}", whole_command(given, raised))
    }
}

fn whole_command(mut given: impl Iterator<Item = String>, max_agents: Option<usize>) -> String {
    let mut words = vec!["qdsh".to_owned()];
    while let Some(word) = given.next() {
        match word.split('=').next().unwrap_or_default() {
            "--reuse" => {}
            flag @ ("--sample" | "--run-id" | "--max-agents")
                if flag != "--max-agents" || max_agents.is_some() =>
            {
                if flag == word {
                    given.next();
                }
            }
            _ => words.push(word),
        }
    }
    let added = max_agents.into_iter().flat_map(|limit| ["--max-agents".to_owned(), limit.to_string()]);
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.splice(end..end, added.chain(["--reuse".to_owned()]));
    shlex::try_join(words.iter().map(String::as_str)).expect("an argument cannot hold a NUL")
}
