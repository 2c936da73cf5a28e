//! The `compaction` service.

use super::Methods;
use crate::features::context::compact_now;

pub(super) fn define(methods: &mut Methods) {
    methods.later("compaction.compactNow", async |request, agent| {
        compact_now(&request.bridge.agent(agent)?, "").await
    });
}
