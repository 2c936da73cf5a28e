//! The account of a run. No failed child is left out of it.

use std::fmt::Write;
use std::path::PathBuf;

use indicatif::HumanCount;

use crate::llm::Usage;

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub completed: usize,
    pub failed: Vec<Failed>,
    /// Children that were queued or running when the run ended.
    pub unfinished: usize,
    pub usage: Usage,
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
    pub(crate) fn counts(&self) -> String {
        let mut text = counted(self.completed + self.failed.len() + self.unfinished, "agent");
        for (count, state) in [(self.failed.len(), "failed"), (self.unfinished, "unfinished")] {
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
        format!("{input} tokens in ({cached} from the cache), {output} out")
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
