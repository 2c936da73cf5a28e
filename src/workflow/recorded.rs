//! What a run's journal says about how to go on with it.

use std::io;

use super::RunLimits;
use super::journal::{BranchOptions, Entry, Header, RunCommand, never_began};
use super::past::PastAttempts;
use super::store::Folder;
use crate::agent::Spec;
use crate::base::{Problem, read_text};

pub(crate) struct Recorded {
    pub header: Header,
    /// The limits of its last attempt.
    pub limits: RunLimits,
    pub(super) branch: Option<BranchOptions>,
    pub(super) folder: Folder,
    pub(super) past: PastAttempts,
    pub(super) last_source: String,
}

impl Recorded {
    pub(crate) fn read(folder: Folder) -> io::Result<Self> {
        let (header, entries) = folder.read()?;
        let (limits, past, last_source) = Default::default();
        let mut run = Self { header, limits, branch: None, folder, past, last_source };
        let mut has_begun = false;
        for entry in entries {
            match entry? {
                (Entry::Attempt { limits, source, branch, .. }, _) => {
                    (run.limits, run.last_source, run.branch) = (limits, source, branch);
                    has_begun = true;
                }
                (entry, line) => run.past.apply(entry, &line),
            }
        }
        // Without its first attempt, it would go on with no branch and no limits.
        if has_begun { Ok(run) } else { Err(never_began(&run.folder.journal())) }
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
    pub(super) fn restore(&self, spec: &mut Spec) {
        spec.route = self.header.route.clone();
        spec.permissions.sandbox = spec.permissions.sandbox.min(self.header.sandbox);
    }
}
