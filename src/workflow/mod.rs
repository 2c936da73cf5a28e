//! A run: one script in a worker, and the children that it asks for.

mod call;
mod child;
mod files;
mod progress;
mod run;
mod structured;
mod summary;

use std::time::Duration;

pub(crate) use files::matching_files;
pub(crate) use progress::{Progress, Watcher};
pub(crate) use run::{Outcome, Run, Stop};
pub(crate) use summary::{Summary, counted};

use crate::agent::Service;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Children at once. They wait on the network, so this does not follow the number of cores.
    pub width: usize,
    pub agents: usize,
    /// Items in one call of `parallel` or `pipeline`.
    pub items: usize,
    /// How long the script may compute without yielding.
    pub spin: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { width: 16, agents: 1000, items: 4096, spin: Duration::from_secs(5) }
    }
}

impl Service for Limits {
    const NAME: &'static str = "workflowEngine";
}
