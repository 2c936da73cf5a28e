//! Starts a new run, or resumes one from its journal.

use std::io;

use serde_json::Value;

use super::journal::{BranchOptions, Entry, Header, Journal, Launch, RunCommand};
use super::past::PastAttempts;
use super::runner::{Runner, Source};
use super::store::Folder;
use super::{Run, RunLimits};
use crate::base::{Problem, read_text};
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
    pub header: Header,
    /// The limits of its last attempt.
    pub limits: RunLimits,
    branch: Option<BranchOptions>,
    folder: Folder,
    journal: Journal,
    past: PastAttempts,
    last_source: String,
}

impl Reopened {
    pub(crate) fn open(folder: Folder) -> io::Result<Self> {
        let journal = Journal::open(&folder.journal()).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => {
                io::Error::new(error.kind(), format!("the run `{}` is still going on", folder.id))
            }
            _ => error,
        })?;
        let (header, entries) = folder.read()?;
        let (limits, past, last_source) = Default::default();
        let mut run = Self { header, limits, branch: None, folder, journal, past, last_source };
        for entry in entries {
            match entry? {
                (Entry::Attempt { limits, source, branch, .. }, _) => {
                    (run.limits, run.last_source, run.branch) = (limits, source, branch)
                }
                (entry, line) => run.past.apply(entry, &line),
            }
        }
        Ok(run)
    }

    /// Its branch, with these commands in place of the recorded ones.
    pub(crate) fn branch_with(
        &self,
        check: Option<RunCommand>,
        setup: Option<RunCommand>,
    ) -> Result<Option<BranchOptions>, Problem> {
        match self.branch.clone() {
            Some(recorded) => Ok(Some(BranchOptions {
                check: check.or(recorded.check),
                setup: setup.or(recorded.setup),
                ..recorded
            })),
            None if check.is_none() && setup.is_none() => Ok(None),
            None => Err(Problem::new(format!(
                "the run `{}` has no branch, so it takes no check or set-up",
                self.folder.id
            ))),
        }
    }

    /// Reads the script again, so that edits take effect. If the file is gone, returns the last attempt's text.
    pub(crate) fn text(&self) -> Result<String, Problem> {
        match read_text(&self.header.script) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !self.last_source.is_empty() => {
                Ok(self.last_source.clone())
            }
            read => read.map_err(|error| {
                Problem::new(format!("cannot read {}: {error}", self.header.script.display()))
            }),
        }
    }

    /// The run keeps its original route, and its sandbox mode cannot become more permissive.
    pub(crate) fn resume(self, source: Source, mut runner: Runner) -> io::Result<Run> {
        let Self { header, folder, journal, past, .. } = self;
        if runner.limits.cost.is_some() && past.spent.cost.is_none() {
            return Err(io::Error::other(format!(
                "the run `{}` has tokens with no price on record, so --max-cost cannot hold; use --max-tokens",
                folder.id
            )));
        }
        // Discard any stop request left over from an earlier attempt.
        folder.take_stop();
        let spec = &mut runner.template;
        spec.route = header.route.clone();
        spec.permissions.sandbox = spec.permissions.sandbox.min(header.sandbox);
        Run::new(folder, journal, header, past, source, runner)
    }
}
