//! The summary of a run, which records every failed child.

use std::fmt::Write;
use std::iter::once;
use std::path::PathBuf;

use indicatif::HumanCount;

use super::Throws;
use super::journal::{BranchOptions, Finished};
use super::spending::{Saved, describe_savings, dollars};
use crate::base::counted;
use crate::llm::Usage;

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub id: String,
    pub completed: usize,
    /// Children whose answers came from the journal.
    pub replayed: usize,
    pub failed: Vec<Failed>,
    pub throws: Throws,
    /// Children that were queued or running when the run ended.
    pub unfinished: usize,
    /// Those of them that had had a reply when something stopped the run.
    pub half_done: usize,
    /// The label and the branch of each isolated child that changed something.
    pub branches: Vec<(String, String)>,
    /// The label of each child that succeeded and has something to tell, and what that is.
    pub notes: Vec<(String, String)>,
    pub branch: Option<BranchOptions>,
    /// The commits of its children on that branch.
    pub landed: usize,
    pub usage: Usage,
    /// The dollars that this attempt paid. Unset if a model had no price.
    pub cost: Option<f64>,
    /// The dollars that the provider's cache saved.
    pub cache_saved: f64,
    pub saved: Saved,
    /// The dollars of all attempts, if they are known.
    pub total_cost: Option<f64>,
    /// The error from writing the journal's end entry, if that failed.
    pub unrecorded: Option<std::io::Error>,
}

#[derive(Debug)]
pub(crate) struct Failed {
    pub label: String,
    pub cause: String,
    pub transcript: Option<PathBuf>,
    /// What became of its changes.
    pub remarks: Vec<String>,
}

/// As in "9 agents, 2 failed, 1 item dropped by a throw". A state that no agent is in is left out.
pub(crate) fn describe_counts(agents: usize, states: &[(usize, &str)], throws: &Throws) -> String {
    let states =
        states.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}"));
    once(counted(agents, "agent")).chain(states).chain(throws.counts()).collect::<Vec<_>>().join(", ")
}

pub(crate) fn describe_landing(BranchOptions { name, base, .. }: &BranchOptions, commits: usize) -> String {
    match base.as_ref().filter(|_| commits > 0) {
        Some(base) => {
            let range = format!("{base:.12}..{name}");
            let range = shlex::try_quote(&range).unwrap_or_default();
            format!("{} landed on {name}; to review: git log --stat {range}", counted(commits, "commit"))
        }
        None => format!("nothing landed on {name}"),
    }
}

impl Summary {
    pub(super) fn note_replayed(&mut self, label: &str, finished: &Finished) {
        self.replayed += 1;
        self.note_effects(label, finished);
    }

    pub(super) fn note_finished(&mut self, label: String, finished: &Finished, transcript: Option<PathBuf>) {
        self.note_effects(&label, finished);
        match &finished.error {
            Some(failure) => {
                let (cause, remarks) = (failure.message.clone(), finished.effects.remarks());
                self.failed.push(Failed { label, cause, transcript, remarks });
            }
            None => self.completed += 1,
        }
    }

    pub(super) fn note_effects(&mut self, label: &str, Finished { effects, error, .. }: &Finished) {
        self.landed += usize::from(effects.landed);
        self.branches.extend(effects.branch.clone().map(|branch| (label.to_owned(), branch)));
        if error.is_none() {
            self.notes.extend(effects.notes.iter().map(|note| (label.to_owned(), note.clone())));
        }
    }

    /// What landed, and how to review it.
    pub(crate) fn landing(&self) -> Option<String> {
        self.branch.as_ref().map(|branch| describe_landing(branch, self.landed))
    }

    pub(crate) fn has_failures(&self) -> bool {
        !self.failed.is_empty() || self.throws.has_failures()
    }

    /// Failed children or failed items, whichever are more. A child's null often fails its item too.
    pub(super) fn failure_count(&self) -> usize {
        self.failed.len().max(self.throws.failed_items())
    }

    pub(crate) fn ended(&self) -> usize {
        self.completed + self.replayed + self.failed.len()
    }

    pub(super) fn asked(&self) -> usize {
        self.ended() + self.unfinished
    }

    pub(crate) fn counts(&self) -> String {
        let states =
            [(self.replayed, "replayed"), (self.failed.len(), "failed"), (self.unfinished, "unfinished")];
        describe_counts(self.asked(), &states, &self.throws)
    }

    pub(crate) fn tokens(&self) -> String {
        let usage = &self.usage;
        let [input, cached, output] =
            [usage.prompt(), usage.cache_read_tokens, usage.output_tokens].map(HumanCount);
        let mut text = format!("{input} tokens in ({cached} from the cache), {output} out");
        if usage.estimated {
            text += " (estimated)";
        }
        let cost = self.cost.map(|cost| match self.total_cost.filter(|total| *total > cost) {
            Some(total) => format!("{} ({} in all attempts)", dollars(cost), dollars(total)),
            None => dollars(cost),
        });
        let parts = cost.into_iter().chain(describe_savings(self.cache_saved, self.saved));
        text.extend(parts.map(|part| format!("; {part}")));
        text
    }

    /// A line for each of the first `most` failed children, and as many errors in stages.
    pub(crate) fn failures(&self, most: usize) -> String {
        let mut text = String::new();
        for Failed { label, cause, remarks, .. } in self.failed.iter().take(most) {
            let _ = writeln!(text, "failed: {label}: {cause}");
            text.extend(remarks.iter().map(|remark| format!("  {remark}\n")));
        }
        if self.failed.len() > most {
            let _ = writeln!(text, "and {} more failed", self.failed.len() - most);
        }
        for group in self.throws.failures().take(most) {
            let _ = writeln!(text, "failed: {group}");
        }
        text
    }
}
