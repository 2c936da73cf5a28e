//! The flags that choose a run's files.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::input::{is_stdin, read_input};
use super::sample::Sample;
use crate::cli::{App, Error};
use crate::workflow::files::{Changes, FileSet, Patterns, Shard, changed_since, listed_in, sample};

#[derive(clap::Args)]
pub(super) struct FileFlags {
    /// Give the script the matching files as `args.files`; may be repeated, and `!GLOB` leaves files out
    #[arg(long, value_name = "GLOB", num_args = 1)]
    files: Vec<String>,
    /// Take the files from a list, one on each line; `-` is stdin
    #[arg(long, value_name = "FILE|-")]
    files_from: Option<PathBuf>,
    /// Take the files that are new or changed since the merge base with this ref
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Take only part K of N of the files, the same part on every machine
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Run on this many of the files, then project the cost and time of them all
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
}

pub(super) struct Selection {
    pub files: Vec<String>,
    /// The merge base of `--since`.
    pub since: Option<String>,
    pub sample: Option<Sample>,
}

impl FileFlags {
    pub(super) fn reads_stdin(&self) -> bool {
        self.files_from.as_deref().is_some_and(is_stdin)
    }

    /// The files that every given flag selects, or `None` if there is no such flag.
    pub(super) async fn select(&self, app: &App) -> Result<Option<Selection>, Error> {
        let env = &*app.env;
        if self.files.is_empty() && self.files_from.is_none() && self.since.is_none() {
            if self.shard.is_none() && self.sample.is_none() {
                return Ok(None);
            }
            return Err(Error::usage(
                "--shard and --sample take part of a run's files\n  fix: add --files, --files-from or --since",
            ));
        }
        let patterns = Patterns::new(env, &self.files)?;
        let (mut candidates, mut since) = (Vec::new(), None);
        if let Some(path) = &self.files_from {
            candidates.push(listed_in(&read_input(app, path).await?, &env.cwd)?);
        }
        if let Some(reference) = &self.since {
            let Changes { base, files } = app.unless_interrupted(changed_since(reference, env)).await??;
            candidates.push(files);
            since = Some(base);
        }
        let selected = patterns.select(candidates.into_iter().reduce(FileSet::intersection))?;
        let mut files = selected.into_sorted_names(&env.warnings);
        files.retain(|name| self.shard.is_none_or(|shard| shard.contains(name)));
        let total = files.len();
        if total == 0 {
            app.terminal.say("no file is selected, so `args.files` is empty");
        }
        if let Some(count) = self.sample {
            files = sample(files, count, &env.cwd);
        }
        let sample = (self.sample.is_some() && total > 0).then(|| Sample::new(files.len(), total));
        Ok(Some(Selection { files, since, sample }))
    }
}
