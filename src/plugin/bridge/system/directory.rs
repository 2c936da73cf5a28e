//! The `workingDirectory` service.

use std::path::PathBuf;

use super::sandbox::agent_of;
use crate::plugin::bridge::{Methods, misuse};

pub(super) fn define(methods: &mut Methods) {
    methods.now("workingDirectory.get", |bridge, session: String| {
        Ok(agent_of(bridge, &session)?.map(|agent| agent.directory().to_string_lossy().into_owned()))
    });
    methods.now("workingDirectory.set", |bridge, (session, path): (String, PathBuf)| {
        let agent = agent_of(bridge, &session)?.ok_or_else(|| misuse("the agent has ended"))?;
        Ok(agent.enter(&path)?.to_string_lossy().into_owned())
    });
}
