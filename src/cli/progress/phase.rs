//! The bar and the counts of one phase.

use console::{Term, style};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::cli::terminal::{Terminal, one_line};
use crate::workflow::dollars;

const BAR: &str = "{prefix:14!.bold} {bar:20.cyan/dim} {pos:>4}/{len:4} {wide_msg}";
const NARROW_BAR: &str = "{prefix:10!.bold} {wide_bar:.cyan/dim} {pos}/{len}";
/// The columns that [`BAR`] needs.
const WIDE: u16 = 56;

pub(super) struct Phase {
    pub title: String,
    pub bar: ProgressBar,
    pub total: u64,
    pub running: u64,
    /// Those of `running` whose change is in the queue.
    pub landing: u64,
    pub ended: u64,
    pub replayed: u64,
    pub failed: u64,
    pub tokens: u64,
    pub cost: Option<f64>,
    is_drawn: bool,
}

impl Phase {
    pub(super) fn new(title: &str, terminal: &Terminal) -> Self {
        let template = if Term::stderr().size().1 < WIDE { NARROW_BAR } else { BAR };
        let look =
            ProgressStyle::with_template(template).expect("the template is valid").progress_chars("━╸─");
        let phase = Self {
            title: title.to_owned(),
            bar: terminal.bars.add(ProgressBar::new(0).with_style(look)),
            total: 0,
            running: 0,
            landing: 0,
            ended: 0,
            replayed: 0,
            failed: 0,
            tokens: 0,
            cost: Some(0.0),
            is_drawn: terminal.has_bars(),
        };
        phase.bar.set_prefix(phase.name());
        phase
    }

    pub(super) fn name(&self) -> String {
        if self.title.is_empty() { "agents".to_owned() } else { one_line(&self.title) }
    }

    pub(super) fn summary(&self) -> String {
        let failed = if self.failed > 0 { format!(", {} failed", self.failed) } else { String::new() };
        format!("{}: {} of {} done{failed}", self.name(), self.ended - self.failed, self.total)
    }

    pub(super) fn update(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        if !self.is_drawn {
            return;
        }
        let states = [
            (self.running - self.landing, "running"),
            (self.landing, "landing"),
            (self.replayed, "replayed"),
        ];
        let mut parts: Vec<_> = states
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, state)| format!("{count} {state}"))
            .collect();
        if self.failed > 0 {
            parts.push(style(format!("{} failed", self.failed)).for_stderr().red().to_string());
        }
        if self.tokens > 0 {
            parts.push(format!("{} tokens", HumanCount(self.tokens)));
            parts.extend(self.cost.map(dollars));
        }
        // Show an ETA only once at least as many children have finished as are running.
        if (1..=self.ended - self.replayed).contains(&self.running) && self.ended < self.total {
            parts.push(format!("{:#} left", indicatif::HumanDuration(self.bar.eta())));
        }
        self.bar.set_length(self.total);
        self.bar.set_position(self.ended);
        self.bar.set_message(parts.join(", "));
    }
}
