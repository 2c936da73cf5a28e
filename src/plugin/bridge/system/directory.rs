//! The `workingDirectory` service.

use std::path::PathBuf;

use crate::plugin::bridge::{Methods, misuse};

pub(super) fn define(methods: &mut Methods) {
    methods.now("workingDirectory.get", |bridge, session: String| {
        Ok(bridge.agent_of(&session)?.map(|agent| agent.directory().to_string_lossy().into_owned()))
    });
    methods.now("workingDirectory.set", |bridge, (session, path): (String, PathBuf)| {
        let agent = bridge.agent_of(&session)?.ok_or_else(|| misuse("the agent has ended"))?;
        Ok(agent.enter(&path)?.to_string_lossy().into_owned())
    });
}
