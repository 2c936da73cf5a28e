//! The `workspaceRegistry` service.

use serde_json::json;

use super::Methods;
use crate::session::Folder;

pub(super) fn define(methods: &mut Methods) {
    methods.now("workspaces.stored", |bridge, ()| {
        let host = bridge.host()?;
        // A log that cannot be read names no workspace. `qdsh session list` reports it.
        let (sessions, _) = Folder::list(&host.env.home);
        Ok(json!({ "cwd": host.env.cwd.to_string_lossy(), "sessions": sessions }))
    });
}
