//! What a run is given.

use std::path::PathBuf;

use super::branch::Branch;
use super::{RunLimits, Watcher};
use crate::agent::Spec;
use crate::script::Script;

/// A script with the text that it was made from.
pub(crate) struct Source {
    pub script: Script,
    pub text: String,
    /// Unset for a script that a model wrote, which is saved with the run.
    pub path: Option<PathBuf>,
}

/// The agent template, the limits and the progress callback that a run executes with.
pub(crate) struct Runner {
    /// What every child starts from.
    pub template: Spec,
    pub limits: RunLimits,
    pub watcher: Option<Watcher>,
    pub branch: Option<Branch>,
}
