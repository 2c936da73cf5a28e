//! The `compaction` service.

use super::Methods;
use crate::agent::ScopeId;
use crate::features::context::{compact_if_needed, compact_now};

pub(super) fn define(methods: &mut Methods) {
    methods.later("compaction.compactNow", async |request, agent| {
        compact_now(&request.bridge.agent(agent)?, "").await
    });
    methods.later(
        "compaction.compactIfNeeded",
        async |request, (agent, turn, overflowed): (ScopeId, u32, bool)| {
            compact_if_needed(&request.bridge.agent(agent)?, turn, overflowed).await
        },
    );
}
