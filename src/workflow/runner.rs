//! What a run is given, and the start of its script.

use std::io;
use std::path::PathBuf;

use serde_json::Value;
use serde_json::value::to_raw_value;

use super::branch::Branch;
use super::{RunLimits, Watcher};
use crate::agent::Spec;
use crate::script::{Script, SeedAndClock, Start, Worker};

/// A script with the text that it was made from.
pub(crate) struct Source {
    pub script: Script,
    pub text: String,
    /// Unset for a built-in script or one that a model wrote, which is saved with the run.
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

pub(crate) fn start_script(
    script: &Script,
    args: &Value,
    tick: SeedAndClock,
    limits: &RunLimits,
) -> io::Result<Worker> {
    Worker::start(Start {
        name: script.name.clone(),
        source: script.source.clone(),
        args: to_raw_value(args)?,
        tick,
        max_items: limits.items,
        spin_limit: limits.spin,
    })
}
