//! The summary of a run, which records every failed child.

use std::fmt::Write;
use std::path::PathBuf;

use indicatif::HumanCount;

use super::journal::Finished;
use crate::llm::Usage;

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub id: String,
    pub completed: usize,
    /// Children whose answers came from the journal.
    pub replayed: usize,
    pub failed: Vec<Failed>,
    /// Children that were queued or running when the run ended.
    pub unfinished: usize,
    /// The label and the branch of each isolated child that changed something.
    pub branches: Vec<(String, String)>,
    pub usage: Usage,
    pub saved: Saved,
    /// The error from writing the journal's end entry, if that failed.
    pub unrecorded: Option<std::io::Error>,
}

/// The requests and tokens that `--reuse` saved.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Saved {
    requests: usize,
    tokens: u64,
}

impl Saved {
    pub(super) fn add(&mut self, usage: Usage) {
        self.requests += 1;
        self.tokens = self.tokens.saturating_add(usage.total());
    }
}

#[derive(Debug)]
pub(crate) struct Failed {
    pub label: String,
    pub cause: String,
    pub transcript: PathBuf,
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Summary {
    pub(super) fn note_replayed(&mut self, label: &str, finished: &Finished) {
        self.replayed += 1;
        self.branches.extend(finished.branch.clone().map(|branch| (label.to_owned(), branch)));
    }

    pub(super) fn note_finished(&mut self, label: String, finished: &Finished, transcript: PathBuf) {
        self.branches.extend(finished.branch.clone().map(|branch| (label.clone(), branch)));
        match &finished.error {
            Some(failure) => self.failed.push(Failed { label, cause: failure.message.clone(), transcript }),
            None => self.completed += 1,
        }
    }

    pub(crate) fn ended(&self) -> usize {
        self.completed + self.replayed + self.failed.len()
    }

    pub(super) fn asked(&self) -> usize {
        self.ended() + self.unfinished
    }

    pub(crate) fn counts(&self) -> String {
        let mut text = counted(self.asked(), "agent");
        let states =
            [(self.replayed, "replayed"), (self.failed.len(), "failed"), (self.unfinished, "unfinished")];
        for (count, state) in states {
            if count > 0 {
                let _ = write!(text, ", {count} {state}");
            }
        }
        text
    }

    pub(crate) fn tokens(&self) -> String {
        let usage = &self.usage;
        let [input, cached, output] =
            [usage.prompt(), usage.cache_read_tokens, usage.output_tokens].map(HumanCount);
        let mut text = format!("{input} tokens in ({cached} from the cache), {output} out");
        if let Saved { requests: requests @ 1.., tokens } = self.saved {
            let _ = write!(
                text,
                "; reuse saved {} and {} tokens",
                counted(requests, "request"),
                HumanCount(tokens)
            );
        }
        text
    }

    /// A line for each of the first `most` failed children.
    pub(crate) fn failures(&self, most: usize) -> String {
        let mut text = String::new();
        for Failed { label, cause, .. } in self.failed.iter().take(most) {
            let _ = writeln!(text, "failed: {label}: {cause}");
        }
        if self.failed.len() > most {
            let _ = writeln!(text, "and {} more failed", self.failed.len() - most);
        }
        text
    }
}
