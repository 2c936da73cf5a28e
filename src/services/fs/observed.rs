//! The read-before-write rule: an agent may change a file only while it has the content that the agent last saw.
//!
//! What it saw is logged with its tool results, by relative path and hash, so it holds in another process or checkout.
//! Writes and plugins work with versions, so a file with the same content has its new version taken as seen.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Expect, Fs, Info, Target};
use crate::agent::{Agent, Call, Hook, NewlySeen, ToolError};
use crate::base::Failure;
use crate::session::Body;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObservationPolicy {}

/// A file as an agent saw it.
#[derive(Clone)]
pub(crate) struct Seen {
    pub version: String,
    /// Without it, only the version can show that the file is the same.
    pub hash: Option<String>,
}

/// A version that no file has.
const UNKNOWN_VERSION: &str = "unknown";

type Files = Mutex<HashMap<String, Seen>>;

/// Filled from the log at first use.
#[derive(Default)]
struct Memory(OnceLock<Files>);

fn from_log(agent: &Agent) -> Files {
    let mut files = HashMap::new();
    // An event that replaces another, such as a pruned result, repeats an old observation.
    for event in agent.session.events_from(0).iter().filter(|event| event.replaces.is_none()) {
        let Body::Result(result) = &event.body else { continue };
        for (name, hash) in &result.seen {
            match hash {
                Some(_) => {
                    files.insert(name.clone(), Seen { version: UNKNOWN_VERSION.into(), hash: hash.clone() })
                }
                None => files.remove(name),
            };
        }
    }
    Mutex::new(files)
}

fn with_files<T>(agent: &Agent, work: impl FnOnce(&mut HashMap<String, Seen>) -> T) -> T {
    let memory = agent.scope.state::<Memory>();
    work(&mut memory.0.get_or_init(|| from_log(agent)).lock())
}

pub(crate) fn last_seen(agent: &Agent, path: &Path) -> Option<Seen> {
    with_files(agent, |files| files.get(&Target::name(path, &agent.cwd)).cloned())
}

/// Notes what `agent` saw at `path`, or that it saw nothing there.
pub(crate) fn remember(agent: &Agent, path: &Path, seen: Option<Seen>) {
    let name = Target::name(path, &agent.cwd);
    let hash = seen.as_ref().and_then(|seen| seen.hash.clone());
    agent.scope.state::<NewlySeen>().0.lock().insert(name.clone(), hash);
    with_files(agent, |files| match seen {
        Some(seen) => files.insert(name, seen),
        None => files.remove(&name),
    });
}

/// Takes `version`, which the file has now, as seen exactly if `hash` is that of the content that `agent` saw.
pub(crate) fn compare_content(agent: &Agent, path: &Path, version: &str, hash: &str) {
    with_files(agent, |files| {
        if let Some(Seen { version: seen_version, hash: Some(seen_hash) }) =
            files.get_mut(&Target::name(path, &agent.cwd))
        {
            *seen_version = if seen_hash == hash { version } else { UNKNOWN_VERSION }.to_owned();
        }
    });
}

/// What `agent` last saw at `path`, as a write precondition. `None` if the read-before-write rule is off.
pub(crate) fn expectation(agent: &Agent, path: &Path) -> Option<Expect> {
    agent.scope.nearest::<ObservationPolicy>()?;
    Some(last_seen(agent, path).map_or(Expect::Nothing, |Seen { version, .. }| Expect::Version { version }))
}

/// Hook: a tool has seen a version of a file, or found it missing.
pub(crate) struct Observed {
    pub call: Arc<Call>,
    pub target: Target,
    pub seen: Option<Seen>,
}

impl Hook for Observed {
    type Outcome = ();

    async fn finish(&mut self, agent: &Arc<Agent>) -> Result<(), Failure> {
        remember(agent, &self.target.real, self.seen.clone());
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

pub(crate) async fn note(call: &Arc<Call>, target: &Target, seen: Option<Seen>) {
    let mut observed = Observed { call: call.clone(), target: target.clone(), seen };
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
