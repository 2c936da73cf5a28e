//! Reading comes before changing: each agent may change only the version of a file that it has seen.

use std::collections::HashMap;
use std::path::PathBuf;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Info, Target};
use crate::agent::{Agent, ToolError};
use crate::builtin::{Feature, Mount};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObservationPolicy {}

impl Feature for ObservationPolicy {
    const NAME: &'static str = "@deepseek-ai/dsh-fs-observation-policy";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        at.scope.add(self);
        Ok(())
    }
}

#[derive(Default)]
struct Seen(Mutex<HashMap<PathBuf, String>>);

pub(super) fn note(agent: &Agent, target: &Target, version: String) {
    agent.scope.state::<Seen>().0.lock().insert(target.real.clone(), version);
}

pub(super) fn check(agent: &Agent, target: &Target, info: &Info) -> Result<(), ToolError> {
    if agent.scope.nearest::<ObservationPolicy>().is_none() {
        return Ok(());
    }
    match agent.scope.state::<Seen>().0.lock().get(&target.real) {
        Some(version) if *version == info.version => Ok(()),
        Some(_) => Err(target.stale()),
        None => Err(target.error("FS_NOT_OBSERVED", "file has not been read; read it, then retry")),
    }
}
