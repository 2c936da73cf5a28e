//! Starts a new run, or resumes one from its journal.

use std::io;
use std::ops::Deref;

use serde_json::Value;

use super::journal::{Header, Journal, Launch};
use super::past::PastAttempts;
use super::runner::{Runner, Source};
use super::store::Folder;
use super::{Recorded, Run};
use crate::session::now_ms;

impl Run {
    pub(crate) fn begin(
        folder: Folder,
        source: Source,
        args: Value,
        reuse: bool,
        runner: Runner,
    ) -> io::Result<Self> {
        let (spec, meta) = (&runner.template, source.script.meta.as_ref());
        let stem =
            source.path.as_ref().and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy();
        let header = Header {
            id: folder.id.clone(),
            name: meta.map_or_else(|| stem.into_owned(), |meta| meta.name.clone()),
            created_at: now_ms(),
            cwd: spec.cwd.clone(),
            script: source.path.as_ref().map_or(Ok(folder.script()), std::path::absolute)?,
            meta: meta.filter(|_| spec.parent.is_some()).cloned(),
            parent_session: spec.parent.clone(),
            launch: spec.preset.scope.nearest::<Launch>().unwrap_or_default(),
            preset: spec.preset.id.clone(),
            sandbox: spec.permissions.sandbox,
            route: spec.route.clone(),
            // Small enough to be exact as a JavaScript number.
            seed: fastrand::u64(..1 << 53),
            reuse,
            args,
        };
        let journal = Journal::create(&folder.journal(), &header)?;
        Self::new(folder, journal, header, PastAttempts::default(), source, runner)
    }
}

/// A run that this process now owns, and has not started again yet.
pub(crate) struct Reopened {
    recorded: Recorded,
    journal: Journal,
}

impl Deref for Reopened {
    type Target = Recorded;

    fn deref(&self) -> &Recorded {
        &self.recorded
    }
}

impl Reopened {
    pub(crate) fn open(folder: Folder) -> io::Result<Self> {
        let journal = Journal::open(&folder.journal()).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => {
                io::Error::new(error.kind(), format!("the run `{}` is still going on", folder.id))
            }
            _ => error,
        })?;
        // Discard any stop request left over from an earlier attempt.
        folder.take_stop();
        Ok(Self { recorded: Recorded::read(folder)?, journal })
    }

    pub(crate) fn resume(self, source: Source, mut runner: Runner) -> io::Result<Run> {
        self.restore(&mut runner.template);
        let Self { recorded: Recorded { header, folder, past, .. }, journal } = self;
        if runner.limits.cost.is_some() && past.spent.cost.is_none() {
            return Err(io::Error::other(format!(
                "the run `{}` has tokens with no price on record, so --max-cost cannot hold; use --max-tokens",
                folder.id
            )));
        }
        Run::new(folder, journal, header, past, source, runner)
    }
}
