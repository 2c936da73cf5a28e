//! The read-before-write rule: an agent may change only the version of a file that it last saw.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Expect, Fs, Info, Target};
use crate::agent::{Agent, Call, Hook, ToolError};
use crate::base::Failure;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObservationPolicy {}

#[derive(Default)]
struct Seen(Mutex<HashMap<PathBuf, String>>);

/// Notes the version that `agent` saw at `path`, or that it saw nothing there.
pub(crate) fn remember(agent: &Agent, path: PathBuf, version: Option<String>) {
    let seen = agent.scope.state::<Seen>();
    let _before = match version {
        Some(version) => seen.0.lock().insert(path, version),
        None => seen.0.lock().remove(&path),
    };
}

/// What `agent` last saw at `path`, as a write precondition. `None` if the read-before-write rule is off.
pub(crate) fn expectation(agent: &Agent, path: &Path) -> Option<Expect> {
    agent.scope.nearest::<ObservationPolicy>()?;
    let version = agent.scope.state::<Seen>().0.lock().get(path).cloned();
    Some(version.map_or(Expect::Nothing, |version| Expect::Version { version }))
}

/// Hook: a tool has seen a version of a file, or found it missing.
pub(crate) struct Observed {
    pub call: Arc<Call>,
    pub target: Target,
    pub version: Option<String>,
}

impl Hook for Observed {
    type Outcome = ();

    async fn finish(&mut self, agent: &Arc<Agent>) -> Result<(), Failure> {
        remember(agent, self.target.real.clone(), self.version.clone());
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Write,
    Edit,
}

/// Hook: a tool is about to change a file. The outcome is the precondition for the write.
pub(crate) struct Intent {
    pub call: Arc<Call>,
    pub target: Target,
    pub purpose: Purpose,
}

impl Hook for Intent {
    type Outcome = Option<Expect>;

    async fn finish(&mut self, agent: &Arc<Agent>) -> Result<Self::Outcome, Failure> {
        Ok(expectation(agent, &self.target.real))
    }
}

pub(crate) async fn note(call: &Arc<Call>, target: &Target, version: Option<String>) {
    let mut observed = Observed { call: call.clone(), target: target.clone(), version };
    // Ignore a failure: the operation has already succeeded, and at worst the agent must read the file again.
    let _ = call.agent.run_hook(&mut observed).await;
}

/// Stats the regular file that `call` is about to read. A missing file is recorded as such, and is an error.
pub(crate) async fn find(fs: &Arc<dyn Fs>, call: &Arc<Call>, target: &Target) -> Result<Info, ToolError> {
    let info = fs.stat_file(target).await?;
    if info.is_none() {
        note(call, target, None).await;
    }
    info.ok_or_else(|| target.not_found())
}

/// Refuses to change a file that differs from what the agent last saw. Creating a file needs no earlier read,
/// since there is nothing to overwrite.
pub(crate) async fn check(mut intent: Intent, found: Option<&Info>) -> Result<(), ToolError> {
    let expect = intent.call.agent.clone().run_hook(&mut intent).await?;
    found.map_or(Ok(()), |found| intent.target.check(expect.as_ref(), Some(found)))
}
